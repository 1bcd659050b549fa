#include "chat/diagnostics.hpp"

#include <algorithm>
#include <array>

namespace ra::chat {
namespace {

constexpr std::string_view further_faults = "further faults of this kind";

} // namespace

std::string_view name_of(Verdict verdict) {
    constexpr std::array<std::string_view, 5> names{"ok", "malformed", "incomplete", "error",
                                                    "stalled"};
    return names[static_cast<std::size_t>(verdict)];
}

void Diagnostics::add(Diagnostic diagnostic) {
    std::size_t distinct = 0;
    for (Diagnostic& known : diagnostics_) {
        if (known.verdict != diagnostic.verdict) {
            continue;
        }
        if (known.message == diagnostic.message || ++distinct > max_distinct) {
            known.count += diagnostic.count;
            return;
        }
    }
    if (distinct == max_distinct) {
        diagnostic.message = further_faults;
    }
    diagnostics_.push_back(std::move(diagnostic));
}

const Diagnostic* Diagnostics::worst() const {
    const auto found = std::ranges::max_element(diagnostics_, {}, &Diagnostic::verdict);
    return found != diagnostics_.end() && found->verdict != Verdict::ok ? &*found : nullptr;
}

} // namespace ra::chat
