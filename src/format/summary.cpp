#include "format/summary.hpp"

#include "base/secrets.hpp"

#include <fmt/format.h>

namespace ra::format {
namespace {

using chat::Source;
using Kind = chat::Reply::Kind;

std::string string_or_null(std::string_view escaped) {
    return escaped.empty() ? "null" : fmt::format("\"{}\"", escaped);
}

std::string milliseconds(std::optional<Duration> time) {
    return time ? std::to_string(std::chrono::round<std::chrono::milliseconds>(*time).count())
                : "null";
}

} // namespace

void Summary::start(const Input& input) {
    file_ = json::quoted(input.name);
    timed_ = input.timed;
    on_retry(1, 1);
}

void Summary::on_retry(unsigned /*attempt*/, unsigned /*attempts*/) {
    tally_ = {};
    last_read_.reset();
}

void Summary::on_read(Duration now) {
    on_pause(now);
    last_read_ = now;
    tally_.first_byte = tally_.first_byte.value_or(now);
}

std::optional<Duration> Summary::on_pause(Duration now) {
    tally_.longest_gap = std::max(tally_.longest_gap, now - last_read_.value_or(now));
    return std::nullopt;
}

void Summary::on_body(const chat::Body& body, const chat::Reply& reply) {
    tally_.usage.note(body, reply);
}

void Summary::on_delta(const chat::Delta& delta, const chat::Reply& /*reply*/, std::size_t slot) {
    if (delta.source != Source::none) {
        for (std::size_t field = 0; field < static_cast<std::size_t>(Source::parts); ++field) {
            const auto source = static_cast<Source>(field);
            if (!tally_.sources[field] && delta.message.last(key_of(source))) {
                tally_.sources[field] = !interpreter_.field_text(delta.message, source).empty();
            }
        }
    }
    if (const bool moves = !delta.reasoning.empty(); moves || !delta.kept.empty()) {
        tally_.sources.set(static_cast<std::size_t>(moves ? delta.source : Source::parts));
        tally_.reasoning_bytes += json::unescaped_size(moves ? delta.reasoning : delta.kept);
        tally_.first_reasoning = tally_.first_reasoning ? tally_.first_reasoning : last_read_;
    }
    if (delta.answers()) {
        tally_.content_bytes +=
            json::unescaped_size(delta.answer) + json::unescaped_size(delta.refusal());
        tally_.first_content = tally_.first_content ? tally_.first_content : last_read_;
        while (tally_.tool_calls.size() <= slot) {
            tally_.tool_calls.emplace_back(true);
        }
        tally_.tool_calls[slot].add(delta);
    }
}

void Summary::on_end(const chat::Reply& reply) {
    std::size_t tool_calls = 0;
    for (const ToolCalls& calls : tally_.tool_calls) {
        tool_calls += calls.count();
    }
    output_.write(fmt::format(
        R"({{"file":{},"kind":{},"model":{},"verdict":"{}","error":{},"finish_reason":{},)"
        R"("reasoning_sources":[{}],"reasoning_bytes":{},"content_bytes":{},"tool_calls":{},)"
        R"("events":{},"keep_alives":{},"usage":{},"retry_safe":{}{}}})"
        "\n",
        file_,
        reply.kind == Kind::none      ? "null"
        : reply.kind == Kind::request ? R"("request")"
                                      : R"("response")",
        string_or_null(reply.model), name_of(reply.verdict),
        reply.error ? masked(reply.error->json) : "null",
        string_or_null(reply.choices.empty() ? "" : reply.choices.front().finish), sources_json(),
        tally_.reasoning_bytes, tally_.content_bytes, tool_calls, reply.events, reply.keep_alives,
        tally_.usage.json(), !reply.answered, timed_ ? times_json() : ""));
    tally_ = {};
    tally_.first_byte = last_read_; // at the latest, if another reply follows
}

std::string Summary::sources_json() const {
    std::string list;
    for (std::size_t index = 0; index < tally_.sources.size(); ++index) {
        if (const auto source = static_cast<Source>(index); tally_.sources[index]) {
            add_element(list,
                        string_or_null(source == Source::tags    ? "tags"
                                       : source == Source::parts ? "parts"
                                                                 : json::name_of(key_of(source))));
        }
    }
    return list;
}

std::string Summary::times_json() const {
    return fmt::format(
        R"(,"first_byte_ms":{},"first_reasoning_ms":{},"first_content_ms":{},"longest_gap_ms":{})",
        milliseconds(tally_.first_byte), milliseconds(tally_.first_reasoning),
        milliseconds(tally_.first_content), milliseconds(tally_.longest_gap));
}

} // namespace ra::format
