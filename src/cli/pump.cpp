#include "cli/pump.hpp"

#include <thread>

namespace ra::cli {

using namespace std::chrono_literals;

bool Pump::run(Upstream& upstream, const Hooks& hooks) {
    watchdog_ = exchange::Watchdog(upstream.can_stall() ? options_.timeouts : exchange::Timeouts());
    began_ = last_output_ = os::now();
    bytes_read_ = paced_events_ = 0;
    for (bool more = true; more;) {
        const std::span<char> room = make_room();
        const std::optional<std::size_t> count = read(upstream, room, hooks);
        if (count > 0) {
            take({room.data(), *count}, hooks);
        }
        const std::optional<std::string> stall = count == 0 ? std::nullopt : watchdog_.stall();
        if (more = count != 0 && !stall; !more) {
            end(upstream, stall);
        }
        if (!hooks.go_on()) {
            return false;
        }
        write_out();
    }
    tick();
    return true;
}

std::span<char> Pump::make_room() {
    try {
        return filter_.prepare(os::read_size);
    } catch (const std::bad_alloc&) {
        filter_.give_up();
        output_.release();
        write_out();
        return filter_.prepare(os::read_size);
    }
}

// The bytes are in the filter's own room.
void Pump::take(std::string_view bytes, const Hooks& hooks) {
    const chat::Progress& progress = filter_.pipeline().progress();
    const std::uint64_t tokens = progress.tokens;
    if (hooks.on_bytes) {
        hooks.on_bytes(bytes);
    }
    options_.pace ? take_paced(std::string(bytes)) : filter_.take(bytes.size());
    if (progress.tokens != tokens) {
        watchdog_.saw_token();
    }
}

// Without a timer or anything else that ticks, this is one blocking read.
std::optional<std::size_t> Pump::read(Upstream& upstream, std::span<char> room,
                                      const Hooks& hooks) {
    watchdog_.expect_stream(upstream.may_stream());
    early_heartbeat_ = upstream.early_heartbeat();
    const bool timers_paused = upstream.timers_paused();
    std::optional<Duration> timeout =
        sooner(keep_alive(), timers_paused ? std::nullopt : watchdog_.time_left());
    timeout = hooks.wants_ticks ? sooner(timeout, 250ms) : timeout;
    const Duration before = os::now();
    const std::optional<std::size_t> count = upstream.read(room, timeout);
    const Duration after = os::now();
    watchdog_.waited(timers_paused ? Duration() : after - before);
    if (count > 0) {
        watchdog_.saw_bytes();
        if (bytes_read_ < os::bulk_size && (bytes_read_ += *count) >= os::bulk_size) {
            upstream.grow_pipe();
        }
        if (view_ != nullptr) {
            view_->on_read(after - began_);
        }
    }
    return count;
}

// The pause comes before an event and not after it, so that none follows the last.
void Pump::take_paced(std::string_view bytes) {
    const chat::Progress& progress = filter_.pipeline().progress();
    while (!bytes.empty()) {
        const std::string_view line = pop_line(bytes);
        if (progress.events != paced_events_ && !trim(line).empty()) {
            paced_events_ = progress.events;
            write_out();
            pause(options_.pace.value_or(Duration()));
            if (view_ != nullptr) {
                view_->on_read(os::now() - began_);
            }
        }
        filter_.take(between(line.data(), bytes.data()));
        give();
    }
}

// A view writes the output itself, so the filter's own is then dropped.
void Pump::give() { filter_.give(view_ == nullptr ? &output_ : nullptr); }

void Pump::write_out() {
    give();
    output_.flush();
}

void Pump::end(Upstream& upstream, const std::optional<std::string>& stall) {
    chat::Pipeline& pipeline = filter_.pipeline();
    give();
    tick();
    const std::string trouble = upstream.end(stall.has_value());
    if (stall) {
        pipeline.line = filter_.form().line();
        pipeline.time_out(trouble.empty() ? *stall : *stall + "; " + trouble);
    } else if (!trouble.empty()) {
        pipeline.line = filter_.form().line();
        pipeline.report(chat::Verdict::incomplete, "incomplete: " + trouble);
    }
    filter_.take_end();
}

void Pump::pause(Duration time) {
    const Duration until = os::now() + time;
    for (Duration left = time; left > Duration(); left = until - os::now()) {
        std::this_thread::sleep_for(std::min(keep_alive().value_or(left), left));
    }
}

std::optional<Duration> Pump::tick() {
    return view_ != nullptr ? view_->on_pause(os::now() - began_) : std::nullopt;
}

// Does what is due while nothing comes, and says when more will be.
std::optional<Duration> Pump::keep_alive() {
    const std::optional<Duration> next_tick = tick();
    if (!options_.heartbeat || live_sink_ == nullptr) {
        return next_tick;
    }
    const bool is_due =
        live_sink_->written() == written_ && os::now() - last_output_ >= *options_.heartbeat;
    if (is_due) {
        output_.flush();
        live_sink_->write_heartbeat(
            view_ != nullptr
                ? view_->heartbeat()
                : filter_.heartbeat(output_.holding()).value_or(std::string(early_heartbeat_)));
    }
    if (is_due || live_sink_->written() != written_) {
        written_ = live_sink_->written();
        last_output_ = os::now();
    }
    return sooner(next_tick, last_output_ + *options_.heartbeat - os::now());
}

} // namespace ra::cli
