#include "chat/outline.hpp"

namespace ra::chat {

using json::Value;

namespace {

std::uint32_t place_of(Value body, Value value) {
    return static_cast<std::uint32_t>(value.node() - body.node());
}

Outline::MessagePlace message_at(Value body, Value value) {
    return value.is_object()
               ? Outline::MessagePlace{place_of(body, value), json::FieldIndex<message_keys>(value)}
               : Outline::MessagePlace{};
}

} // namespace

[[gnu::flatten]] void Outline::read(Value body) {
    fields = json::FieldIndex<body_keys>(body.is_object() ? body : Value());
    const Body top(body, *this);
    choices.clear();
    history.clear();
    has_delta = has_message = false;
    has_choices_array = top.last("choices").is_array();
    ollama = message_at(body, has_choices_array ? Value() : top.last("message"));
    for (const Value element : top.last("choices").elements()) {
        if (element.is_object()) {
            add_choice(body, element);
        }
    }
    add_history(body, top.last("messages"));
}

void Outline::read_bare(Value value) {
    value.is_array() ? add_history(value, value) : add_choice(value, value);
}

void Outline::add_choice(Value body, Value choice) {
    const json::FieldIndex<choice_keys> index(choice);
    const ChoiceFields members(choice, index);
    choices.push_back({place_of(body, choice), index, message_at(body, members.last("delta")),
                       message_at(body, members.last("message"))});
    has_delta = has_delta || choices.back().delta.place != 0;
    has_message = has_message || choices.back().message.place != 0;
}

void Outline::add_history(Value body, Value messages) {
    for (const Value element : messages.elements()) {
        if (element.is_object()) {
            history.push_back(message_at(body, element));
        }
    }
}

// The envelope is every member that has a key in the tables, less the messages and the usage.
void Outline::mark_envelope(Value body) {
    const auto mark = [&](Value value, bool is_envelope) {
        for (std::size_t node = 0; value && node < value.node()->span; ++node) {
            envelope[static_cast<std::size_t>(value.node() - body.node()) + node] = is_envelope;
        }
    };
    for (const Value member : body) {
        mark(member, json::FieldIndex<body_keys>::knows(member.key()) && !member.has_key("usage"));
    }
    mark(body.descendant(ollama.place), false);
    for (const Choice& choice : choices) {
        for (const Value member : body.descendant(choice.place)) {
            mark(member, json::FieldIndex<choice_keys>::knows(member.key()));
        }
        mark(body.descendant(choice.delta.place), false);
    }
}

bool hints_at_chat(std::string_view text) {
    return contains(text, "\"choices\"") || contains(text, "\"messages\"") ||
           contains(text, "\"reasoning");
}

std::string_view other_api(Value body) {
    body = body.is_array() && body.has_children() ? *body.begin() : body;
    const std::string_view type = body["type"].string();
    if (type == "message" || type.starts_with("message_") || type.starts_with("content_block_")) {
        return "Anthropic Messages";
    }
    if (type.starts_with("response.") || body["object"].is("response")) {
        return "OpenAI Responses";
    }
    return body["candidates"].is_array() || body["promptFeedback"] ? "Gemini" : "";
}

} // namespace ra::chat
