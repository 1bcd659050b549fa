#include "chat/outline.hpp"

namespace ra::chat {

[[gnu::flatten]] void Outline::read(json::Value body) {
    const auto place_of = [&](json::Value value) {
        return static_cast<std::uint32_t>(value.node() - body.node());
    };
    const auto message_at = [&](json::Value value) {
        return value.is_object()
                   ? MessagePlace{place_of(value), json::FieldIndex<MessageKey>(value)}
                   : MessagePlace{};
    };

    fields = body.is_object() ? json::FieldIndex<BodyKey>(body) : json::FieldIndex<BodyKey>();
    const json::Fields<BodyKey> top(body, fields);
    choices.clear();
    has_delta = has_message = has_choice_without_delta = has_history = false;
    has_error_key = static_cast<bool>(top.last(BodyKey::error));

    const json::Value list = top.last(BodyKey::choices);
    has_choices_array = list.is_array();
    ollama = message_at(has_choices_array ? json::Value() : top.last(BodyKey::message));
    for (const json::Value element : has_choices_array ? list : json::Value()) {
        if (!element.is_object()) {
            continue;
        }
        const json::FieldIndex<ChoiceKey> index(element);
        const json::Fields<ChoiceKey> members(element, index);
        const Choice& choice = choices.emplace_back(
            Choice{place_of(element), index, message_at(members.last(ChoiceKey::delta)),
                   message_at(members.last(ChoiceKey::message))});
        has_delta = has_delta || choice.delta.place != 0;
        has_message = has_message || choice.message.place != 0;
        has_choice_without_delta = has_choice_without_delta || choice.delta.place == 0;
        has_error_key = has_error_key || members.last(ChoiceKey::error);
    }

    const json::Value history = top.last(BodyKey::messages);
    for (const json::Value element : history.is_array() ? history : json::Value()) {
        if (element.is_object()) {
            has_history = true;
            break;
        }
    }
}

std::string_view other_api(json::Value body) {
    const std::string_view type = body["type"].string();
    if (type == "message" || type.starts_with("message_") || type.starts_with("content_block_")) {
        return "Anthropic Messages";
    }
    if (type.starts_with("response.") || body["object"].is("response")) {
        return "OpenAI Responses";
    }
    return body["candidates"].is_array() || body["promptFeedback"] ? "Gemini" : "";
}

bool hints_at_chat(std::string_view text) {
    return contains(text, "\"choices\"") || contains(text, "\"messages\"") ||
           contains(text, "\"reasoning");
}

} // namespace ra::chat
