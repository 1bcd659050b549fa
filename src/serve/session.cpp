#include "serve/session.hpp"

#include "serve/errors.hpp"
#include "serve/guards.hpp"
#include "serve/pass_through.hpp"

#include <fmt/format.h>

namespace ra::serve {
namespace {

// A body up to this size is read whole, so that it can be sent again if a kept connection has died.
constexpr std::size_t small_body = std::size_t{1} << 20;

bool is_chat(const net::RequestHead& request) {
    const std::string_view coding = request.headers.value_of("content-encoding");
    return request.method == "POST" && (coding.empty() || coding == "identity") &&
           (request.path().ends_with("/chat/completions") || is_ollama(request));
}

bool asks_for_models(const net::RequestHead& request) {
    return request.method == "GET" && request.path().ends_with("/models");
}

exchange::Request describe_request(const net::RequestHead& head,
                                   const filter::RequestFilter& requests) {
    return {.blank = false,
            .is_chat = true,
            .is_invalid = requests.is_invalid(),
            .asks_for_stream = requests.filter().progress().stream.value_or(is_ollama(head))};
}

void note_request(const filter::Filter& filter, Outcome& outcome) {
    outcome.model = json::unescaped(filter.progress().model);
    if (const chat::Diagnostic* const fault = filter.diagnostics().worst()) {
        outcome.notes.insert(outcome.notes.begin(), "request: " + fault->message);
    }
    if (filter.changed()) {
        outcome.notes.insert(outcome.notes.begin(), "request changed");
    }
}

std::string start_of_log_line(const net::RequestHead& request) {
    return request.method.empty() ? "- -"
                                  : fmt::format("{} {}", printable(request.method, 20),
                                                printable(request.path(), 200));
}

std::string log_line(const net::Connection& client, const Outcome& outcome, Duration time) {
    return fmt::format("{} {} {} {} {}ms{}{}", start_of_log_line(client.request()),
                       outcome.model.empty() ? "-" : printable(outcome.model, 100),
                       client.status() != 0 ? std::to_string(client.status()) : "-",
                       outcome.verdict, std::chrono::round<std::chrono::milliseconds>(time).count(),
                       outcome.notes.empty() ? "" : ": ", fmt::join(outcome.notes, "; "));
}

} // namespace

Shared::Shared(const Options& given, const std::vector<std::string>& files, const Log& logger)
    : options(given), log(logger), assembling(given) {
    assembling.format = &*std::ranges::find(format::kinds(), "json", &format::Kind::name);
    assembling.settings.read_only = true;
    options.upstream ? void(upstream.emplace(*options.upstream))
                     : void(recordings.emplace(options, files, log));
    if (options.record) {
        recorder.emplace(*options.record, log);
    }
    if (options.restore) {
        memory.emplace();
    }
}

void Session::answer(net::Connection& client) {
    const Duration began = os::now();
    const net::RequestHead& request = client.request();
    check_request(request, shared_.on_loopback);
    Tools& tools = tools_ ? *tools_ : tools_.emplace(shared_);
    tools.body.clear();
    const bool filters = is_chat(request);
    if (filters) {
        read_chat_request(client, tools.body);
    }
    const Outcome outcome =
        shared_.upstream ? filters ? forward_chat(client, tools) : forward_other(client, tools.body)
        : filters ? replay_chat(client, tools)
                         : replay_other(client, tools.body);
    if (transfer_) {
        transfer_->stop();
    }
    if (!shared_.options.quiet) {
        shared_.log(log_line(client, outcome, os::now() - began), false);
    }
    if (tools.body.size() + outcome.most_held > small_body) {
        tools_.reset();
    }
}

void Session::read_chat_request(net::Connection& client, Buffer& body) const {
    const std::size_t limit = shared_.options.settings.max_size;
    for (bool whole = false; client.request().length <= limit && body.size() <= limit;
         whole = client.read_body(body)) {
        if (whole) {
            body.seal();
            return;
        }
    }
    throw net::Refusal(413, fmt::format("the request is larger than --max-size ({} bytes)", limit));
}

Outcome Session::forward_chat(net::Connection& client, Tools& tools) {
    const net::RequestHead& request = client.request();
    std::optional<Recording> recording = start_recording(request, tools.body.view());
    std::optional<Restorer> restorer;
    if (shared_.memory) {
        restorer.emplace(*shared_.memory, shared_.options.settings, request, tools.body.view());
    }
    const std::string_view body =
        tools.requests.rewrite(restorer ? restorer->request() : tools.body.view());
    net::Transfer& transfer = transfer_ ? *transfer_ : transfer_.emplace();
    transfer.prepare({.url = shared_.upstream.value().url_for(request),
                      .head = &request,
                      .body = body,
                      .unpacks = true});
    Outcome outcome =
        tools.relay.run({client, transfer, describe_request(request, tools.requests),
                         recording ? &*recording : nullptr, restorer ? &*restorer : nullptr});
    note_request(tools.requests.filter(), outcome);
    if (restorer && restorer->restored_turns() > 0) {
        outcome.notes.insert(outcome.notes.begin(),
                             fmt::format("turns restored: {}", restorer->restored_turns()));
    }
    return outcome;
}

Outcome Session::replay_chat(net::Connection& client, Tools& tools) {
    Recordings& recordings = shared_.recordings.value();
    const std::string key = recordings.key_of(tools.requests.rewrite(tools.body.view()));
    const exchange::Request asked = describe_request(client.request(), tools.requests);
    Outcome outcome;
    if (Answers* const answers = recordings.find(key)) {
        Playback playback(*answers);
        const bool assembles = playback.is_stream() && !asked.asks_for_stream &&
                               shared_.options.format->rewrites_input;
        if (assembles && !tools.assembling_relay) {
            tools.assembling_relay.emplace(shared_.assembling);
        }
        outcome =
            (assembles ? *tools.assembling_relay : tools.relay).run({client, playback, asked});
    } else {
        shared_.missed_recording = true;
        outcome = {.verdict = "unrecorded", .notes = {recordings.describe_miss(key)}};
        reply_with_error(client, 404, outcome.notes.front());
    }
    note_request(tools.requests.filter(), outcome);
    return outcome;
}

Outcome Session::forward_other(net::Connection& client, Buffer& body) {
    const net::RequestHead& request = client.request();
    bool whole = false;
    while (!whole && body.size() < small_body) {
        whole = client.read_body(body);
    }
    std::optional<Recording> recording =
        asks_for_models(request) ? start_recording(request, "") : std::nullopt;
    net::Transfer& transfer = transfer_ ? *transfer_ : transfer_.emplace();
    transfer.prepare({.url = shared_.upstream.value().url_for(request),
                      .head = &request,
                      .body = body.view(),
                      .read_more = whole ? std::function<bool(Buffer&)>()
                                         : [&](Buffer& more) { return client.read_body(more); },
                      .unpacks = recording.has_value()});
    return pass_through(client, transfer, recording ? &*recording : nullptr);
}

Outcome Session::replay_other(net::Connection& client, Buffer& body) {
    if (client.request().length <= small_body) {
        while (!client.read_body(body) && body.size() < small_body) {
        }
    }
    if (asks_for_models(client.request())) {
        Playback playback(shared_.recordings.value().models());
        return pass_through(client, playback, nullptr);
    }
    reply_with_error(client, 404, "only chat requests and the list of models are replayed");
    return {};
}

std::optional<Recording> Session::start_recording(const net::RequestHead& request,
                                                  std::string_view body) {
    if (!shared_.recorder) {
        return std::nullopt;
    }
    return Recording(*shared_.recorder, request, body);
}

void refuse(net::Connection& client, const net::Refusal& refusal, const Log& log) {
    client.close_after_reply();
    client.status() == 0 ? reply_with_error(client, refusal.status, refusal.what())
                         : client.break_off();
    log(fmt::format("{} - {} refused: {}", start_of_log_line(client.request()), client.status(),
                    refusal.what()),
        false);
}

} // namespace ra::serve
