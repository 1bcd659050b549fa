#include "cli/pump.hpp"

#include <thread>

namespace ra::cli {

using namespace std::chrono_literals;

bool Pump::run(Upstream& upstream, const Hooks& hooks) {
    const chat::Progress& progress = filter_.pipeline().progress();
    const bool timed = options_.timeouts.any() && upstream.can_stall();
    watchdog_ = live::Watchdog(timed ? options_.timeouts : live::Timeouts());
    began_ = last_output_ = io::now();
    paced_events_ = 0;
    std::optional<std::string> stall;
    for (std::uint64_t total = 0; !stall;) {
        const std::uint64_t tokens = progress.tokens;
        const std::span<char> room = filter_.room(io::read_size);
        const std::optional<std::size_t> count = read(upstream, room, hooks);
        if (count == 0) {
            break;
        }
        if (count) {
            if (total < io::bulk_size && (total += *count) >= io::bulk_size) {
                upstream.widen();
            }
            const std::string_view bytes(room.data(), *count);
            if (hooks.on_bytes) {
                hooks.on_bytes(bytes);
            }
            options_.pace ? take_paced(std::string(bytes)) : filter_.take(*count);
        }
        if (!hooks.go_on()) {
            return false;
        }
        write_out();
        if (progress.tokens != tokens) {
            watchdog_.saw_token();
        }
        stall = watchdog_.stall();
    }
    end(upstream, stall);
    if (!hooks.go_on()) {
        return false;
    }
    write_out();
    if (view_ != nullptr) {
        view_->on_pause(io::now() - began_);
    }
    return true;
}

// Without a timer or anything else that ticks, this is one blocking read.
std::optional<std::size_t> Pump::read(Upstream& upstream, std::span<char> room,
                                      const Hooks& hooks) {
    if (options_.first_timeout_is_for_streams && upstream.can_stall()) {
        watchdog_.timeouts.first = upstream.may_stream() ? options_.timeouts.first : std::nullopt;
    }
    std::optional<Duration> timeout =
        sooner(keep_alive(), upstream.excused() ? std::nullopt : watchdog_.patience());
    timeout = hooks.wants_ticks ? sooner(timeout, 250ms) : timeout;
    const bool excused = upstream.excused();
    const Duration before = io::now();
    const std::optional<std::size_t> count = upstream.read(room, timeout);
    const Duration after = io::now();
    watchdog_.waited(excused ? Duration() : after - before);
    if (count > 0) {
        watchdog_.saw_bytes();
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
        const std::string_view line = take_line(bytes);
        if (progress.events != paced_events_ && !trim(line).empty()) {
            paced_events_ = progress.events;
            write_out();
            pause(options_.pace.value_or(Duration()));
            if (view_ != nullptr) {
                view_->on_read(io::now() - began_);
            }
        }
        filter_.take(between(line.data(), bytes.data()));
        filter_.give(view_ == nullptr ? &output_ : nullptr);
    }
}

void Pump::write_out() {
    filter_.give(view_ == nullptr ? &output_ : nullptr);
    output_.flush();
}

void Pump::end(Upstream& upstream, const std::optional<std::string>& stall) {
    chat::Pipeline& pipeline = filter_.pipeline();
    if (view_ != nullptr) {
        view_->on_pause(io::now() - began_);
    }
    const std::string trouble = upstream.end(stall.has_value());
    if (stall) {
        pipeline.line = filter_.form().line();
        pipeline.report(chat::Outcome::stalled, trouble.empty() ? *stall : *stall + "; " + trouble);
    } else if (!trouble.empty()) {
        pipeline.line = filter_.form().line();
        pipeline.report(chat::Outcome::incomplete, "incomplete: " + trouble);
    }
    filter_.take_end();
}

void Pump::pause(Duration time) {
    const Duration until = io::now() + time;
    for (Duration left = time; left > Duration(); left = until - io::now()) {
        std::this_thread::sleep_for(std::min(keep_alive().value_or(left), left));
    }
}

// Does what is due while nothing comes, and says when more will be.
std::optional<Duration> Pump::keep_alive() {
    const std::optional<Duration> tick =
        view_ != nullptr ? view_->on_pause(io::now() - began_) : std::nullopt;
    if (!options_.heartbeat || live_sink_ == nullptr) {
        return tick;
    }
    const bool is_due =
        live_sink_->written() == written_ && io::now() - last_output_ >= *options_.heartbeat;
    if (is_due) {
        output_.interject(view_ != nullptr ? view_->heartbeat()
                                           : filter_.heartbeat(output_.holding()));
    }
    if (is_due || live_sink_->written() != written_) {
        written_ = live_sink_->written();
        last_output_ = io::now();
    }
    return sooner(tick, last_output_ + *options_.heartbeat - io::now());
}

} // namespace ra::cli
