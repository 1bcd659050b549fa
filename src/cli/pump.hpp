#pragma once

#include "cli/options.hpp"
#include "cli/upstream.hpp"
#include "format/format.hpp"

#include <functional>

namespace ra::cli {

// Moves one input through the filter, in time: timers, heartbeats and pacing are here.
class Pump {
public:
    struct Hooks {
        // Sees each read before the filter does.
        std::function<void(std::string_view)> on_bytes{};
        // Runs when the filter has taken it, or while waiting, and may give the input up.
        std::function<bool()> go_on{};
        bool wants_ticks = false;
    };

    // Heartbeats go only to `live_sink`, if the output does.
    Pump(const Options& options, filter::Filter& filter, format::View* view, Output& output,
         os::DescriptorSink* live_sink)
        : options_(options), filter_(filter), view_(view), output_(output), live_sink_(live_sink) {}

    // False if the input was given up.
    bool run(Upstream& upstream, const Hooks& hooks);

    // Waits, with heartbeats, for a time that is no fault of the upstream.
    void pause(Duration time);

    filter::Filter& filter() { return filter_; }
    format::View* view() { return view_; }
    Output& output() { return output_; }

private:
    std::optional<std::size_t> read(Upstream& upstream, std::span<char> room, const Hooks& hooks);
    void take(std::string_view bytes, const Hooks& hooks);
    void take_paced(std::string_view bytes);
    std::span<char> make_room();
    void give();
    void write_out();
    void end(Upstream& upstream, const std::optional<std::string>& stall);
    std::optional<Duration> tick();
    std::optional<Duration> keep_alive();

    const Options& options_;
    filter::Filter& filter_;
    format::View* view_;
    Output& output_;
    os::DescriptorSink* live_sink_;
    std::string_view early_heartbeat_; // for as long as the reply's form is not known
    exchange::Watchdog watchdog_{{}};
    Duration began_{};
    Duration last_output_{};
    std::uint64_t written_ = 0; // by then
    std::uint64_t bytes_read_ = 0;
    std::uint64_t paced_events_ = 0;
};

} // namespace ra::cli
