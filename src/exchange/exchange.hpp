#pragma once

#include "exchange/watchdog.hpp"
#include "filter/filter.hpp"

#include <ctime>
#include <functional>

namespace ra::exchange {

struct Options {
    chat::Settings settings;
    const format::Kind* format = format::kinds().data();
    Timeouts timeouts;
    std::optional<Duration> heartbeat;
    std::optional<Duration> pace;
    unsigned retries = 0;
};

// What a driver knows about an input before it is read.
struct Input {
    std::string_view name;
    framing::Hints hints{};
    bool can_stall = false;       // Timers apply to it.
    bool timed = false;           // The formats may tell its times.
    bool heartbeats = false;      // Somebody is waiting for the output.
    bool may_be_foreign = false;  // If it turns out to be no traffic, it is skipped.
    bool waits_for_token = false; // Even the last try is held back until its first token.
    std::time_t date = 0;         // A Retry-After may have to be measured from this.
    // A file from a folder has this. If it turns out to hold no chat traffic, it may be skipped.
    std::function<bool()> hints_at_chat{};
};

// What is known of the request that the input answers.
struct Request {
    bool blank = true;
    bool is_chat = false;
    bool is_invalid = false;
    bool asks_for_stream = false;
};

// What a driver has to do next.
struct Next {
    enum class Action : std::uint8_t {
        read,    // Wait for the upstream until the timeout, and tell what came.
        sleep,   // Wait for the timeout.
        stop,    // A timer has run out. Stop the upstream, and call finish().
        retry,   // This try has failed. The next read is of a new one.
        done,    // All output is written.
        skipped, // The input is no traffic, and nothing was written.
    };

    Action action;
    std::optional<Duration> timeout{};
};

// Takes one input through the filter in time: timers, heartbeats, pacing, holding back and retries
// are here. It has no I/O and no clock. A driver tells it what came and when, and does as it says.
class Exchange final : private Sink {
public:
    Exchange(const Options& options, Sink& output, Sink& screen, format::Terminal terminal = {});

    void start(const Input& input, Duration now);
    void on_request(const Request& request);
    // The response has this head, which is no part of the input.
    void on_head(const framing::HttpHead& head);
    Next next(Duration now);

    // Only time that was spent waiting for the upstream counts against the timers.
    void on_wait(Duration time) { watchdog_.waited(time); }
    std::span<char> prepare(std::size_t size) { return space_ = filter_.prepare(size); }
    void feed(std::size_t count, Duration now);
    // The same, where it is known that nothing follows.
    void feed_last(std::size_t count, Duration now);
    // The upstream has ended. `trouble` says what went wrong with it, if anything did.
    void finish(std::string_view trouble, Duration now);

    // Nobody waits for the output any more.
    void abandon(std::string_view cause, Duration now);

    unsigned attempt() const { return attempt_; }
    filter::Filter& filter() { return filter_; }
    format::Format& format() { return *format_; }
    Output& output() { return output_; }

private:
    enum class State : std::uint8_t { reading, failed, backing_off, done, skipped };

    void start_try(Duration now);
    void feed_paced(Duration now);
    void release_output();
    bool is_foreign();
    bool has_nothing_to_offer() const;
    std::optional<Duration> on_pause(Duration now);
    std::string heartbeat() const;
    void write(std::string_view bytes) override;

    const Options& options_;
    Sink& sink_;
    Output output_{*this};
    Output screen_;
    std::unique_ptr<format::Format> format_;
    filter::Filter filter_;
    Watchdog watchdog_{{}};
    Input input_;
    Request request_;
    State state_ = State::done;
    unsigned attempt_ = 1;
    bool may_retry_ = false;
    Duration began_{};
    Duration resume_at_{}; // Nothing is read before this time.
    std::span<char> space_;
    std::string unpaced_; // These bytes have come, and wait for their turn.
    std::size_t paced_ = 0;
    std::uint64_t paced_events_ = 0;
    bool wrote_any_ = false;
    std::optional<Duration> quiet_since_;
    std::optional<framing::HeadSkipper> head_skipper_; // No HTTP head may follow a heartbeat.
};

} // namespace ra::exchange
