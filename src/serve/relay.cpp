#include "serve/relay.hpp"

#include "serve/errors.hpp"
#include "json/brackets.hpp"

#include <fmt/format.h>

namespace ra::serve {
namespace {

using chat::Verdict;
using Action = exchange::Next::Action;

// The cause goes to the log. The client's message is the same when a recording is replayed.
constexpr std::string_view broke_off = "incomplete: the upstream's reply broke off before its end";

// Whether a stream's last line can stand without its line end.
bool is_whole_line(std::string_view line) {
    line = trim(line);
    const Buffer data(line.substr(std::min(line.find('{'), line.size())));
    return line.empty() || line.starts_with(':') || line.ends_with("[DONE]") ||
           (line.ends_with('}') && !json::is_unfinished(data.view()));
}

} // namespace

Outcome Relay::run(const Parties& parties) {
    net::Connection& client = parties.client;
    ReplyWriter reply(client, parties.upstream, options_);
    parties_ = &parties;
    reply_ = &reply;
    try_ = {};
    outcome_ = {};
    const bool wants_events = !options_.format->rewrites_input && options_.format->shows_text;
    exchange_.filter().observe(parties.restorer);
    exchange_.start({.name = "",
                     .hints = {.http_body = true},
                     .can_stall = true,
                     .heartbeats = wants_events || (parties.request.asks_for_stream &&
                                                    !is_ollama(client.request())),
                     .waits_for_token = options_.retries > 0 && !wants_events,
                     .date = std::time(nullptr)},
                    os::now());
    exchange_.on_request(parties.request);
    for (exchange::Next next{}; (next = exchange_.next(os::now())).action != Action::done;) {
        if (client.gone() && next.action != Action::retry) {
            exchange_.abandon(client_left, os::now());
            parties.upstream.stop();
        } else if (next.action == Action::sleep) {
            client.sleep(next.timeout);
        } else if (next.action == Action::retry) {
            outcome_.notes.push_back("tried again after " +
                                     exchange_.filter().diagnostics().worst()->message);
            reply.forget_try(wants_events);
            try_ = {};
        } else if (next.action == Action::read && try_.ended && !try_.open_line.empty()) {
            feed_last_line();
        } else if (next.action == Action::stop || try_.ended) {
            finish_try();
        } else {
            read(next.timeout);
        }
    }
    conclude();
    exchange_.filter().observe(nullptr);
    outcome_.most_held += reply.most_held();
    return std::move(outcome_);
}

void Relay::read(std::optional<Duration> timeout) {
    const auto& [client, upstream, request, recording, restorer] = *parties_;
    if (!std::exchange(try_.started, true)) {
        upstream.start();
        if (recording != nullptr) {
            recording->restart();
        }
    }
    if (!client.flush()) {
        return;
    }
    const Duration before = os::now();
    net::Arrival arrival = upstream.read(timeout, client.watched());
    exchange_.on_wait(os::now() - before);
    if (arrival.client_stirred) {
        client.on_stirred();
    }
    try_.ended = arrival.ends;
    try_.trouble = std::move(arrival.trouble);
    if (!try_.has_head && upstream.head().status != 0) {
        on_head(upstream.head());
    }
    if (!arrival.bytes.empty()) {
        on_bytes(arrival.bytes);
    }
}

void Relay::on_head(const net::ResponseHead& head) {
    try_.has_head = true;
    exchange_.on_head({.line = 1,
                       .status = head.status,
                       .reason = head.reason,
                       .retry_after = std::string(head.headers.value_of("retry-after")),
                       .date = std::string(head.headers.value_of("date"))});
}

void Relay::on_bytes(std::string_view bytes) {
    const std::size_t limit = options_.settings.max_size;
    if (parties_->recording != nullptr) {
        parties_->recording->append(bytes);
    }
    if (has_error_status() && (try_.error_body += bytes).size() > limit) {
        try_.ended = true;
        try_.trouble = "its error is larger than --max-size";
    }
    std::string& open_line = try_.open_line;
    const std::size_t whole = bytes.find_last_of("\r\n") + 1;
    const bool releases = whole > 0 || open_line.size() > limit;
    outcome_.most_held = std::max(outcome_.most_held, open_line.size());
    feed(releases ? open_line : std::string_view(), bytes.substr(0, whole));
    open_line.erase(0, releases ? open_line.size() : 0).append(bytes.substr(whole));
}

void Relay::feed_last_line() {
    const std::string line = std::exchange(try_.open_line, {});
    try_.cut = (exchange_.filter().in_stream() || framing::starts_like_event(line)) &&
               !is_whole_line(line);
    feed(try_.cut ? std::string_view() : line, "");
}

void Relay::feed(std::string_view first, std::string_view second) {
    const std::size_t size = first.size() + second.size();
    copy_bytes(copy_bytes(exchange_.prepare(size).data(), first), second);
    exchange_.feed(size, os::now());
}

void Relay::finish_try() {
    parties_->upstream.stop();
    try_.finishing = true;
    exchange_.finish(try_.cut && try_.trouble.empty() ? "the stream ends inside an event"
                                                      : try_.trouble,
                     os::now());
}

void Relay::conclude() {
    const filter::Filter& filter = exchange_.filter();
    if (parties_->recording != nullptr) {
        parties_->recording->save_if(try_.has_head, parties_->upstream.head());
    }
    if (parties_->client.gone()) {
        parties_->client.break_off();
    } else if (const std::optional<Failure> failure = find_failure()) {
        reply_->fail(*failure);
    } else if (has_error_status()) {
        reply_->pass_error(try_.error_body, filter.diagnostics().worst() != nullptr
                                                ? filter.diagnostics().worst()->message
                                                : "");
    } else if (filter.progress().errors > 0 && !streams() && parties_->request.asks_for_stream &&
               !is_ollama(parties_->client.request())) {
        reply_->pass_error_as_event(filter.diagnostics().worst()->message);
    } else {
        reply_->finish(streams(), filter.diagnostics().verdict() < Verdict::incomplete ||
                                      filter.progress().ended_whole);
    }
    outcome_.verdict = name_of(filter.diagnostics().verdict());
    if (filter.changed()) {
        outcome_.notes.emplace_back("response changed");
    }
    for (const chat::Diagnostic& diagnostic : filter.diagnostics().all()) {
        outcome_.notes.push_back(diagnostic.message);
    }
}

// An error that the upstream has sent reaches the client as it is, and needs no other.
std::optional<Failure> Relay::find_failure() {
    const chat::Progress& progress = exchange_.filter().progress();
    const chat::Diagnostic* const worst = exchange_.filter().diagnostics().worst();
    const Verdict verdict = exchange_.filter().diagnostics().verdict();
    if (verdict == Verdict::stalled) {
        return Failure{504, worst->message};
    }
    if (!try_.has_head) {
        return Failure{502, "no reply from the upstream: " + try_.trouble};
    }
    if (has_error_status()) {
        return try_.trouble.empty() || try_.error_body.empty()
                   ? std::nullopt
                   : std::optional(Failure{502, fmt::format("{}, with HTTP status {}", broke_off,
                                                            parties_->upstream.head().status)});
    }
    if (verdict == Verdict::incomplete) {
        return Failure{502, std::string(broke_off)};
    }
    const bool is_unread =
        verdict == Verdict::malformed && !progress.has_response && !reply_->started();
    if (progress.is_unexpected || is_unread) {
        return Failure{502, "the upstream's reply is no chat reply: " + worst->message};
    }
    return std::nullopt;
}

bool Relay::streams() {
    return options_.format->rewrites_input ? exchange_.filter().in_stream()
                                           : options_.format->shows_text;
}

void Relay::write(std::string_view bytes) {
    // Clients stop reading at [DONE], and may look for the recording at once.
    const std::uint64_t replies = exchange_.filter().progress().replies;
    const bool goes_out = !try_.finishing && !has_error_status() && streams();
    if (parties_->recording != nullptr && goes_out) {
        parties_->recording->save_if(std::exchange(try_.replies_recorded, replies) != replies,
                                     parties_->upstream.head());
    }
    goes_out ? reply_->stream(bytes) : reply_->hold(bytes);
}

// The blank line that keeps a JSON body alive is of no use, since a body is held until it is whole.
void Relay::keep_alive(std::string_view bytes) {
    if (!trim(bytes).empty()) {
        reply_->keep_alive(bytes);
    }
}

} // namespace ra::serve
