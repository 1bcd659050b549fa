#include "chat/boundaries.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

using Kind = Reply::Kind;

bool has_text(const Body& body) {
    return std::ranges::any_of(body.outline().choices, [&](const Outline::Choice& choice) {
        return says_anything(body.message(choice.delta)) ||
               says_anything(body.message(choice.message));
    });
}

} // namespace

bool is_response(const Arrival& arrival, const Reply& open) {
    const Body& body = arrival.body;
    const Outline& outline = body.outline();
    if (outline.has_delta || outline.has_message || body.is_native()) {
        return true;
    }
    // Usage, a filter's report or a bare finish. After the end mark, it starts no new stream.
    if (open.kind == Kind::stream) {
        return outline.has_choices_array || body.last(BodyKey::usage).has_children();
    }
    return arrival.opens_input && outline.has_choices_array && outline.choices.empty() &&
           (arrival.carrier == Carrier::event ||
            body[BodyKey::object].string().starts_with("chat.completion"));
}

bool starts_new_reply(const Arrival& arrival, const Reply& open) {
    const Body& body = arrival.body;
    const Outline& outline = body.outline();
    const bool over = open.finished() || open.error;
    if (outline.has_delta && !over && open.kind == Kind::stream) [[likely]] {
        return false;
    }
    const bool in_log = arrival.carrier != Carrier::event;
    const std::string_view id = body[BodyKey::id].string();
    if (!id.empty() && id == open.id && !(outline.has_message && over && in_log)) {
        return false;
    }
    if (body.is_native()) {
        return over || open.kind != Kind::native_stream;
    }
    if (!outline.has_delta && !outline.has_message) {
        return arrival.error && over && in_log;
    }
    if (open.kind == Kind::native_stream || (!outline.has_delta && in_log)) {
        return true;
    }
    if (!id.empty()) {
        return over && (has_text(body) || body[BodyKey::usage].is_empty());
    }
    // Another choice may begin only after the first has finished.
    const json::Value index = body.choice(outline.choices.front())[ChoiceKey::index];
    return over && has_text(body) && (open.error || !index || open.has_choice(index.raw()));
}

Reply::Kind kind_of(const Arrival& arrival) {
    const Body& body = arrival.body;
    if (body.is_native()) {
        return Kind::native_stream;
    }
    const bool is_chunk = arrival.carrier == Carrier::event || body.outline().has_delta ||
                          (!arrival.error && body[BodyKey::object].is("chat.completion.chunk"));
    return is_chunk ? Kind::stream : Kind::body;
}

} // namespace ra::chat
