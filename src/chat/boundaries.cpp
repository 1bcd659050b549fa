#include "chat/boundaries.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

using framing::Framing;
using Kind = Reply::Kind;

bool has_text(const Body& body) {
    return std::ranges::any_of(body.outline().choices, [&](const Outline::Choice& choice) {
        return says_anything(body.message(choice.delta)) ||
               says_anything(body.message(choice.message));
    });
}

// A new id alone is not enough, since some servers change it on the way, even with each chunk.
bool interrupts(const Body& body, const Reply& open) {
    const auto is_new = [](std::string_view value, std::string_view known) {
        return !value.empty() && !known.empty() && value != known;
    };
    const Reply::LastChunk& last = open.last;
    if (!is_new(body["id"].string(), last.id) ||
        !(is_new(body["model"].string(), last.model) ||
          (last.id_held && is_new(body["created"].raw(), last.created)))) {
        return false;
    }
    // A cut inside an event also spoils the next one, which is the one that has the role.
    const Outline::Choice& first = body.outline().choices.front();
    return body.choice(first)["finish_reason"].is_empty() &&
           (!body.message(first.delta)["role"].is_empty() || open.verdict == Verdict::malformed);
}

} // namespace

void remember_chunk(const Body& body, Reply::LastChunk& last) {
    const std::string_view id = body["id"].string();
    if (body.outline().choices.empty()) {
        return;
    }
    last.id_held = id.empty() || id == last.id;
    if (!id.empty()) {
        // These seldom change, and comparing them costs less than copying them.
        const auto update = [](std::string& known, std::string_view value) {
            if (known != value) {
                known = value;
            }
        };
        if (!last.id_held) {
            last.id = id;
        }
        update(last.model, body["model"].string());
        update(last.created, body["created"].raw());
    }
}

bool is_response(const Chunk& chunk, const Reply& open) {
    const Body& body = chunk.body;
    const Outline& outline = body.outline();
    if (body.has_reply()) {
        return true;
    }
    // A chunk with only usage, a filter's report or a finish can go on a stream, but not start one.
    if (open.kind == Kind::stream) {
        return outline.has_choices_array || body.last("usage").has_children();
    }
    return chunk.opens_input && outline.has_choices_array && outline.choices.empty() &&
           (chunk.framing == Framing::event ||
            body["object"].string().starts_with("chat.completion"));
}

bool starts_new_reply(const Chunk& chunk, const Reply& open) {
    const Body& body = chunk.body;
    const Outline& outline = body.outline();
    const bool over = open.finished() || open.error;
    if (outline.has_delta && !over && open.kind == Kind::stream) [[likely]] {
        return interrupts(body, open);
    }
    const bool in_log = chunk.framing != Framing::event;
    const std::string_view id = body["id"].string();
    if (!id.empty() && id == open.id && !(outline.has_message && over && in_log)) {
        return false;
    }
    if (body.is_ollama()) {
        const std::string_view model = body["model"].string();
        return over || open.kind != Kind::ollama_stream ||
               (!model.empty() && !open.model.empty() && model != open.model);
    }
    if (!outline.has_delta && !outline.has_message) {
        return chunk.error && over && in_log;
    }
    if (open.kind == Kind::ollama_stream || (!outline.has_delta && in_log)) {
        return true;
    }
    if (!id.empty()) {
        return over && (has_text(body) || body["usage"].is_empty());
    }
    // Another choice may begin only after the first has finished.
    const json::Value index = body.choice(outline.choices.front())["index"];
    return over && has_text(body) && (open.error || !index || open.has_choice(index.raw()));
}

Reply::Kind kind_of(const Chunk& chunk) {
    const Body& body = chunk.body;
    if (body.is_ollama()) {
        return Kind::ollama_stream;
    }
    const bool is_chunk = chunk.framing == Framing::event || body.outline().has_delta ||
                          (!chunk.error && body["object"].is("chat.completion.chunk"));
    return is_chunk ? Kind::stream : Kind::body;
}

} // namespace ra::chat
