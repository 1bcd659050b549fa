#pragma once

#include "base/time.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace ra::exchange {

struct Timeouts {
    std::optional<Duration> first;
    std::optional<Duration> idle;
    std::optional<Duration> token;
    bool suspects_curl = true;         // Without -N, curl would hold back all that has come.
    bool first_is_for_streams = false; // Any other reply is silent until it is done.
};

// Keeps the three timers. It has no clock, and is told how long each wait for the upstream took.
class Watchdog {
public:
    explicit Watchdog(Timeouts timeouts) : timeouts_(timeouts) {}

    void expect_stream(bool expected) { streams_ = expected; }

    void waited(Duration time);
    void saw_bytes();
    // Is told how many tokens have come in all.
    void count_tokens(std::uint64_t total);

    // How much longer may be waited.
    std::optional<Duration> time_left() const;
    // Returns the message of the timer that has run out, if one has.
    std::optional<std::string> stall() const;

private:
    std::optional<Duration> silence_limit() const;

    Timeouts timeouts_;
    bool streams_ = true;

    Duration silence_{};
    Duration without_token_{};
    bool had_bytes_ = false;
    std::uint64_t tokens_ = 0;
};

// An upstream that asks for a longer wait is not tried again.
inline constexpr Duration longest_retry_after = std::chrono::seconds(60);

// The pause before a try, which is the second or a later one.
Duration backoff_before(unsigned attempt);

} // namespace ra::exchange
