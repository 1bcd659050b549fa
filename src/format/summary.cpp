#include "format/summary.hpp"

#include "base/secrets.hpp"

#include <fmt/format.h>

namespace ra::format {
namespace {

using chat::Source;
using ReplyKind = chat::Reply::Kind;

std::string string_or_null(std::string_view escaped) {
    return escaped.empty() ? "null" : fmt::format("\"{}\"", escaped);
}

std::string milliseconds(std::optional<Duration> time) {
    return time ? std::to_string(std::chrono::round<std::chrono::milliseconds>(*time).count())
                : "null";
}

} // namespace

void Summary::start(std::string_view name, bool live) {
    file_ = json::quoted(name);
    timed_ = live;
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

std::string_view Summary::on_step(const chat::Step& step, Edits& /*edits*/) {
    for (const chat::Delta& delta : step.deltas) {
        on_delta(delta, *step.reply);
    }
    if (step.ends) {
        on_end(*step.reply);
    }
    return {};
}

void Summary::on_delta(const chat::Delta& delta, const chat::Reply& /*reply*/) {
    for (Source source = 0; source < chat::source_fields.size() && delta.source != chat::no_source;
         ++source) {
        const chat::MessageKey key(source);
        if (!tally_.sources[source] && delta.message.last(key)) {
            tally_.sources[source] =
                !chat::source_fields[source].text(delta.message[key], field_text_).empty();
        }
    }
    if (const bool moves = !delta.reasoning.empty(); moves || !delta.kept.empty()) {
        tally_.sources.set(moves ? delta.source : chat::from_parts);
        tally_.reasoning_bytes += json::unescaped_size(moves ? delta.reasoning : delta.kept);
        tally_.first_reasoning = tally_.first_reasoning ? tally_.first_reasoning : last_read_;
    }
    if (delta.answers()) {
        tally_.content_bytes +=
            json::unescaped_size(delta.answer) + json::unescaped_size(delta.refusal());
        tally_.first_content = tally_.first_content ? tally_.first_content : last_read_;
        while (tally_.tool_calls.size() <= delta.slot) {
            tally_.tool_calls.emplace_back(true);
        }
        tally_.tool_calls[delta.slot].add(delta);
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
        reply.kind == ReplyKind::none      ? "null"
        : reply.kind == ReplyKind::request ? R"("request")"
                                           : R"("response")",
        string_or_null(reply.model), name_of(reply.verdict),
        reply.error ? masked(reply.error->json) : "null", string_or_null(reply.first_finish()),
        sources_json(), tally_.reasoning_bytes, tally_.content_bytes, tool_calls, reply.events,
        reply.keep_alives, reply.usage.empty() ? "null" : reply.usage, !reply.answered,
        timed_ ? times_json() : ""));
    tally_ = {};
    tally_.first_byte = last_read_; // A further reply has begun by then at the latest.
}

std::string Summary::sources_json() const {
    std::string list;
    for (Source source = 0; source < tally_.sources.size(); ++source) {
        if (tally_.sources[source]) {
            add_element(list, string_or_null(chat::source_name(source)));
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
