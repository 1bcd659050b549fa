#include "exchange/watchdog.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace ra::exchange {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_backoff = 30s;
constexpr Duration longest_time = 24h * 365;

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

void Watchdog::saw_token() {
    without_token_ = {};
    had_token_ = true;
}

std::optional<Duration> Watchdog::silence_limit() const {
    if (had_token_) {
        return timeouts_.idle;
    }
    return streams_ || !timeouts_.first_is_for_streams ? timeouts_.first : std::nullopt;
}

std::optional<Duration> Watchdog::time_left() const {
    return sooner(left_of(silence_limit(), silence_), left_of(timeouts_.token, without_token_));
}

std::optional<std::string> Watchdog::stall() const {
    const std::string_view hint =
        had_bytes_ ? "" : "; nothing came at all (curl needs -N to pass a stream on)";
    if (const auto limit = silence_limit(); limit && silence_ >= *limit) {
        return fmt::format("stalled: no data for {} {}{}", spelt(*limit),
                           had_token_ ? "after the first token (--idle-timeout)"
                                      : "before the first token (--first-timeout)",
                           hint);
    }
    if (timeouts_.token && without_token_ >= *timeouts_.token) {
        return fmt::format("stalled: no token for {} (--token-timeout){}", spelt(*timeouts_.token),
                           hint);
    }
    return std::nullopt;
}

std::optional<Duration> parse_time(std::string_view text) {
    text = trim(text);
    double count = 0;
    const auto [end, error] =
        std::from_chars(text.data(), end_of(text), count, std::chars_format::fixed);
    const std::string unit = lowered(trim(between(end, end_of(text))));
    const Duration step = unit == "ms"                  ? 1ms
                          : unit.empty() || unit == "s" ? 1s
                          : unit == "m"                 ? 1min
                          : unit == "h"                 ? 1h
                                                        : Duration();
    if (error != std::errc() || !is_digit(text[text.starts_with('.') ? 1 : 0]) ||
        step == Duration()) {
        return std::nullopt;
    }
    return std::chrono::round<Duration>(
        std::min<std::chrono::duration<double, std::nano>>(count * step, longest_time));
}

Duration backoff_before(unsigned attempt) {
    return std::min<Duration>(1s * (1 << std::min(attempt - 2, 8U)), longest_backoff);
}

} // namespace ra::exchange
