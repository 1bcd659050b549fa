#include "chat/verdict.hpp"

#include <algorithm>
#include <array>

namespace ra::chat {
namespace {

constexpr std::ptrdiff_t max_distinct_faults = 10; // of each outcome
constexpr std::string_view further_faults = "further faults of this kind";

} // namespace

std::string_view name_of(Outcome outcome) {
    constexpr std::array<std::string_view, 5> names{"ok", "malformed", "incomplete", "error",
                                                    "stalled"};
    return names[static_cast<std::size_t>(outcome)];
}

void Verdict::add(Outcome outcome, std::uint64_t line, std::string_view message) {
    for (Fault& fault : faults_) {
        if (fault.outcome == outcome &&
            (fault.message == message || fault.message == further_faults)) {
            ++fault.count;
            return;
        }
    }
    const bool full = std::ranges::count(faults_, outcome, &Fault::outcome) == max_distinct_faults;
    faults_.push_back({outcome, std::string(full ? further_faults : message), line});
}

const Fault* Verdict::worst() const {
    const auto found = std::ranges::max_element(faults_, {}, &Fault::outcome);
    return found != faults_.end() && found->outcome != Outcome::ok ? &*found : nullptr;
}

} // namespace ra::chat
