#include "exchange/exchange.hpp"

namespace ra::exchange {
namespace {

using Action = Next::Action;
using chat::Verdict;
using framing::Syntax;

// A file that has shown nothing after this many bytes is not held back any longer.
constexpr std::size_t max_undecided = std::size_t{128} << 10;
// Nor is one with a record larger than this, since memory might not suffice for a second copy.
constexpr std::size_t max_record_held = std::size_t{1} << 20;

} // namespace

Exchange::Exchange(const Options& options, Sink& output, Sink& screen, format::Terminal terminal)
    : options_(options), sink_(output), screen_(screen),
      format_(options.format->make(
          {options.settings, output_, terminal.shares_output ? output_ : screen_, terminal})),
      filter_(options.settings, *format_) {}

void Exchange::start(const Input& input, Duration now) {
    input_ = input;
    request_ = {};
    attempt_ = 1;
    wrote_any_ = false;
    quiet_since_ = now;
    head_skipper_.reset();
    output_.discard();
    format_->start(input.name, input.timed);
    start_try(now);
}

void Exchange::start_try(Duration now) {
    filter_.start(input_.hints);
    watchdog_ = Watchdog(input_.can_stall ? options_.timeouts : Timeouts());
    on_request(request_);
    state_ = State::reading;
    began_ = resume_at_ = now;
    unpaced_.clear();
    paced_ = paced_events_ = 0;
    format_->may_retry = may_retry_ = attempt_ <= options_.retries;
    // A format that shows text tells its reader of a retry. In any other, that leaves no trace.
    if (input_.hints_at_chat || input_.waits_for_token ||
        (may_retry_ && !options_.format->shows_text)) {
        output_.hold();
    }
}

void Exchange::on_request(const Request& request) {
    request_ = request;
    watchdog_.expect_stream(request.blank || request.asks_for_stream);
    if (request.is_chat) {
        filter_.tracker().expect_chat();
    }
}

void Exchange::on_head(const framing::HttpHead& head) {
    watchdog_.saw_bytes();
    filter_.on_head(head);
    may_retry_ = may_retry_ && head.status / 100 != 3; // A redirect would only come again.
}

Next Exchange::next(Duration now) {
    if (state_ == State::failed) {
        state_ = State::backing_off;
        return {Action::retry};
    }
    if (state_ == State::backing_off && now >= resume_at_) {
        start_try(now);
    }
    if (state_ == State::reading && paced_ < unpaced_.size() && now >= resume_at_) {
        feed_paced(now);
    }
    if (state_ == State::done || state_ == State::skipped) {
        return {state_ == State::done ? Action::done : Action::skipped};
    }
    const std::optional<Duration> due = on_pause(now);
    if (now < resume_at_) {
        return {Action::sleep, sooner(due, resume_at_ - now)};
    }
    return watchdog_.stall() ? Next{Action::stop}
                             : Next{Action::read, sooner(due, watchdog_.time_left())};
}

void Exchange::feed(std::size_t count, Duration now) {
    watchdog_.saw_bytes();
    if (options_.pace) {
        unpaced_.assign(space_.data(), count);
        paced_ = 0;
        return;
    }
    format_->on_read(now - began_);
    filter_.feed(count);
    release_output();
}

void Exchange::feed_last(std::size_t count, Duration now) {
    if (options_.pace) {
        feed(count, now);
        return;
    }
    filter_.feed_last(count);
    finish("", now);
}

// The pause comes before an event and not after it, so that none follows the last.
void Exchange::feed_paced(Duration now) {
    format_->on_read(now - began_);
    for (std::string_view rest = std::string_view(unpaced_).substr(paced_); !rest.empty();) {
        const std::string_view line = pop_line(rest);
        if (!trim(line).empty() &&
            std::exchange(paced_events_, filter_.progress().events) != filter_.progress().events) {
            resume_at_ = now + options_.pace.value_or(Duration());
            break;
        }
        filter_.feed(between(line.data(), rest.data()));
        paced_ = unpaced_.size() - rest.size();
    }
    release_output();
}

void Exchange::finish(std::string_view trouble, Duration now) {
    format_->on_pause(now - began_);
    if (const std::optional<std::string> stall = watchdog_.stall()) {
        filter_.finish(
            {{Verdict::stalled, *stall + (trouble.empty() ? "" : "; ") + std::string(trouble)}});
    } else if (!trouble.empty()) {
        filter_.finish({{Verdict::incomplete, "incomplete: " + std::string(trouble)}});
    } else {
        filter_.finish();
    }
    release_output();
    if (has_nothing_to_offer()) {
        state_ = State::skipped;
        output_.discard();
    } else if (may_retry_ && filter_.diagnostics().verdict() >= Verdict::incomplete) {
        state_ = State::failed;
        output_.discard();
        format_->on_retry(++attempt_, options_.retries + 1);
        output_.flush();
        resume_at_ = now + filter_.tracker()
                               .last_head()
                               .retry_wait(input_.date)
                               .value_or(backoff_before(attempt_));
    } else if (state_ != State::skipped) {
        state_ = State::done;
        format_->finish(filter_.progress(), filter_.diagnostics());
        output_.release();
        output_.flush();
    }
}

void Exchange::abandon(std::string_view cause, Duration now) {
    may_retry_ = false;
    state_ == State::reading ? finish(cause, now) : void(state_ = State::done);
}

// Output is held back for as long as this try may be repeated, or the input be skipped.
void Exchange::release_output() {
    const chat::Progress& progress = filter_.progress();
    watchdog_.count_tokens(progress.tokens);
    if (is_foreign()) {
        state_ = State::skipped;
        output_.discard();
        return;
    }
    // What a client may have acted on cannot be taken back. In `wire`, that is any token.
    const bool too_late = options_.format->rewrites_input ? progress.tokens > 0 : progress.answered;
    format_->may_retry = may_retry_ =
        may_retry_ && !too_late && !progress.request_at_fault && !request_.is_invalid &&
        filter_.tracker().last_head().retry_wait(input_.date) <= longest_retry_after &&
        output_.pending() <= options_.settings.max_size;
    const bool may_be_skipped =
        input_.hints_at_chat && !progress.has_request && !progress.has_response;
    const bool awaits_token =
        input_.waits_for_token && progress.tokens + progress.replies + progress.errors == 0;
    const bool undecided = (may_be_skipped || awaits_token) && output_.pending() <= max_undecided &&
                           filter_.unfinished() <= max_record_held;
    if (!may_retry_ && !input_.may_be_foreign && !undecided) {
        output_.release();
    }
    output_.flush();
}

bool Exchange::is_foreign() {
    input_.may_be_foreign = input_.may_be_foreign && !filter_.shows_traffic();
    const bool foreign = input_.may_be_foreign && filter_.progress().began_with_fault;
    input_.may_be_foreign = input_.may_be_foreign && filter_.progress().events == 0 &&
                            output_.pending() <= max_undecided;
    return foreign;
}

// Folders hold templates and JSON with comments, and much that a format has nothing to say about.
bool Exchange::has_nothing_to_offer() const {
    const chat::Progress& progress = filter_.progress();
    const chat::Diagnostic* const worst = filter_.diagnostics().worst();
    if (!input_.hints_at_chat || worst == nullptr || progress.has_response) {
        return false;
    }
    if (worst->message == chat::no_chat_message || worst->message == chat::no_response_message) {
        return true;
    }
    const std::string_view start = filter_.framer().start();
    const bool is_data = filter_.framer().syntax() == Syntax::yaml || start.starts_with('/') ||
                         start.starts_with('{') || start.starts_with('[');
    return is_data && !progress.has_request && !framing::is_packed_or_wide(start) &&
           !contains(worst->message, "memory") && !input_.hints_at_chat();
}

// Does what is due while nothing comes, and says how soon more will be.
std::optional<Duration> Exchange::on_pause(Duration now) {
    const std::optional<Duration> next_tick = format_->on_pause(now - began_);
    if (!options_.heartbeat || !input_.heartbeats) {
        return next_tick;
    }
    if (now - quiet_since_.value_or(now) >= *options_.heartbeat) {
        const std::string bytes = heartbeat();
        if (!wrote_any_ && !bytes.empty() && !head_skipper_) {
            head_skipper_.emplace();
        }
        sink_.keep_alive(bytes);
        quiet_since_.reset();
    }
    quiet_since_ = quiet_since_.value_or(now);
    return sooner(next_tick, *quiet_since_ + *options_.heartbeat - now);
}

std::string Exchange::heartbeat() const {
    if (const auto own = options_.format->heartbeat) {
        return std::string(*own);
    }
    // A reply that is held back may never be sent, so only the request can tell what will be.
    const bool held = output_.holding() || state_ != State::reading;
    const auto of_reply = held && (request_.is_chat || filter_.framer().syntax() == Syntax::http)
                              ? std::nullopt
                              : filter_.framer().heartbeat();
    return of_reply.value_or(!request_.is_chat          ? ""
                             : request_.asks_for_stream ? ": keep-alive\n"
                                                        : "\n");
}

void Exchange::write(std::string_view bytes) {
    wrote_any_ = true;
    quiet_since_.reset();
    sink_.write(head_skipper_ ? head_skipper_->feed(bytes) : bytes);
}

} // namespace ra::exchange
