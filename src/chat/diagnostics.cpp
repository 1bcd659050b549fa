#include "chat/diagnostics.hpp"

#include <algorithm>
#include <array>

namespace ra::chat {
namespace {

constexpr std::ptrdiff_t max_distinct_faults = 10; // of each outcome
constexpr std::string_view further_faults = "further faults of this kind";

} // namespace

std::string_view name_of(Verdict verdict) {
    constexpr std::array<std::string_view, 5> names{"ok", "malformed", "incomplete", "error",
                                                    "stalled"};
    return names[static_cast<std::size_t>(verdict)];
}

void Diagnostics::add(Verdict verdict, std::uint64_t line, std::string_view message) {
    for (Diagnostic& diagnostic : diagnostics_) {
        if (diagnostic.verdict == verdict &&
            (diagnostic.message == message || diagnostic.message == further_faults)) {
            ++diagnostic.count;
            return;
        }
    }
    const bool full =
        std::ranges::count(diagnostics_, verdict, &Diagnostic::verdict) == max_distinct_faults;
    diagnostics_.push_back({verdict, std::string(full ? further_faults : message), line});
}

const Diagnostic* Diagnostics::worst() const {
    const auto found = std::ranges::max_element(diagnostics_, {}, &Diagnostic::verdict);
    return found != diagnostics_.end() && found->verdict != Verdict::ok ? &*found : nullptr;
}

} // namespace ra::chat
