#include "exchange/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ra::exchange {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_backoff = 30s;

std::string spelt(Duration time) {
    return fmt::format("{:g}s", std::chrono::duration<double>(time).count());
}

std::optional<Duration> left_of(std::optional<Duration> limit, Duration used) {
    return limit ? std::optional(std::max(*limit - used, Duration())) : std::nullopt;
}

} // namespace

void Watchdog::waited(Duration time) {
    silence_ += time;
    without_token_ += time;
}

void Watchdog::saw_bytes() {
    silence_ = {};
    had_bytes_ = true;
}

void Watchdog::count_tokens(std::uint64_t total) {
    if (std::exchange(tokens_, total) != total) {
        without_token_ = {};
    }
}

std::optional<Duration> Watchdog::silence_limit() const {
    if (tokens_ > 0) {
        return timeouts_.idle;
    }
    return streams_ || !timeouts_.first_is_for_streams ? timeouts_.first : std::nullopt;
}

std::optional<Duration> Watchdog::time_left() const {
    return sooner(left_of(silence_limit(), silence_), left_of(timeouts_.token, without_token_));
}

std::optional<std::string> Watchdog::stall() const {
    const std::string_view hint = had_bytes_ || !timeouts_.suspects_curl
                                      ? ""
                                      : "; nothing came at all (curl needs -N to pass a stream on)";
    if (const auto limit = silence_limit(); limit && silence_ >= *limit) {
        return fmt::format("stalled: no data for {} {}{}", spelt(*limit),
                           tokens_ > 0 ? "after the first token (--idle-timeout)"
                                       : "before the first token (--first-timeout)",
                           hint);
    }
    if (timeouts_.token && without_token_ >= *timeouts_.token) {
        return fmt::format("stalled: no token for {} (--token-timeout){}", spelt(*timeouts_.token),
                           hint);
    }
    return std::nullopt;
}

Duration backoff_before(unsigned attempt) {
    return std::min<Duration>(1s * (1 << std::min(attempt - 2, 8U)), longest_backoff);
}

} // namespace ra::exchange
