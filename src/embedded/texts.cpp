#include "embedded/texts.hpp"

#include "chat/errors.hpp"
#include "framing/auto_framer.hpp"

namespace ra::embedded {
namespace {

using framing::Frame;
using framing::Handled;

bool has_reasoning(json::Value message, const chat::Tags& tags) {
    Buffer text;
    const bool in_field =
        std::ranges::any_of(chat::source_fields, [&](const chat::SourceField& field) {
            return !field.text(message[field.name], text).empty();
        });
    chat::TagReader reader;
    reader.feed(message["content"].string(), tags.all(), false, {text, text});
    return in_field || reader.saw_block();
}

// Anything looser would also match the payloads of Anthropic, Gemini and Cohere.
bool is_history(json::Value array, const chat::Tags* tags) {
    bool reasons = tags == nullptr;
    for (const json::Value message : array) {
        if (!message.is_null() && !message["role"].is_string()) { // A YAML alias reads as null.
            return false;
        }
        reasons = reasons || (message["role"].is("assistant") && has_reasoning(message, *tags));
    }
    return reasons;
}

class Probe final : public framing::FrameSink {
public:
    Probe(bool expected, const chat::Tags& tags) : expected_(expected), tags_(tags) {}

    Handled on_frame(const Frame& frame, Edits& /*edits*/) override {
        if (const json::Value root = frame.document.root; frame.kind == Frame::Kind::document) {
            const bool lone_error = frame.is_first && chat::is_unwrapped_error(root);
            other_api = other_api.empty() ? chat::other_api(root) : other_api;
            contents = std::max(
                {contents, look_at(root, 0), lone_error ? Contents::json_error : Contents::other});
        }
        return {};
    }

    Contents contents = Contents::other;
    std::string_view other_api;

private:
    Contents look_at(json::Value value, unsigned depth) {
        Contents found = classify(value, expected_ && depth == 0, tags_, outline_);
        found = depth > 0 && found == Contents::json_error ? Contents::other : found;
        for (const json::Value child : value) {
            if (found != Contents::chat && child.has_children()) {
                found =
                    std::max(found, look_at(child, value.is_array() && depth == 0 ? 0 : depth + 1));
            }
        }
        return found;
    }

    bool expected_;
    const chat::Tags& tags_;
    chat::Outline outline_;
};

class Relay final : public framing::FrameSink {
public:
    Relay(framing::FrameSink& sink, std::uint64_t line) : sink_(sink), line_(line) {}

    Handled on_frame(const Frame& frame, Edits& edits) override {
        Frame placed = frame;
        placed.line = line_;
        placed.is_embedded = true;
        Handled handled = sink_.on_frame(placed, edits);
        has_request = has_request || handled.is_request;
        return handled;
    }

    bool has_request = false;

private:
    framing::FrameSink& sink_;
    std::uint64_t line_;
};

} // namespace

Contents classify(json::Value value, bool expected, const chat::Tags& tags,
                  chat::Outline& outline) {
    outline.read(value);
    const chat::Body body(value, outline);
    if (body.has_reply() ||
        (body.is_request() && (expected || is_history(body.last("messages"), nullptr)))) {
        return Contents::chat;
    }
    if (value.is_array()
            ? is_history(value, &tags)
            : body.last("message")["role"].is("assistant") && value["index"].is_number()) {
        outline.read_bare(value);
        return Contents::chat;
    }
    return chat::find_error(body) ? Contents::json_error : Contents::other;
}

Contents probe_text(std::string_view text, bool expected, const Context& context) {
    constexpr std::size_t first_look = 2048; // The first event of a stream is mostly enough.
    Probe probe(expected, context.settings.tags);
    framing::AutoFramer framer({probe, context.parser, context.settings.max_size}, {});
    Edits unused(text);
    text.remove_prefix(framer.read({text.substr(0, first_look)}, unused));
    if (probe.contents != Contents::chat) {
        framer.read({text, true}, unused);
    }
    if (probe.contents != Contents::chat && !probe.other_api.empty()) {
        static_cast<void>(context.sink.on_frame(
            {Frame::Kind::other_api, 1, framing::Framing::event, probe.other_api}, unused));
    }
    return probe.contents;
}

bool read_text(std::string_view text, std::uint64_t line, const Context& context, Edits& edits) {
    const chat::Settings& settings = context.settings;
    Relay relay(context.sink, line);
    framing::AutoFramer({relay, context.parser, settings.max_size, settings.drop_comments}, {})
        .read({text, true}, edits);
    return relay.has_request;
}

} // namespace ra::embedded
