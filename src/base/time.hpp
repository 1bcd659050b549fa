#pragma once

#include <chrono>
#include <optional>

namespace ra {

// A span of time, or a moment as the time since a try began.
using Duration = std::chrono::nanoseconds;

// The shorter of two waits, where none is a wait without end.
constexpr std::optional<Duration> sooner(std::optional<Duration> left,
                                         std::optional<Duration> right) {
    return !left || (right && *right < *left) ? right : left;
}

} // namespace ra
