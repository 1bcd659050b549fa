#include "chat/obstacles.hpp"

#include "chat/copies.hpp"

#include <functional>

namespace ra::chat {

using json::Value;

std::string_view find_obstacle(const Message& message, Mode mode) {
    constexpr std::string_view no_place =
        "the field that should get the reasoning holds something other than text";
    const Value first = message["reasoning"];
    const Value second = message["reasoning_content"];
    if (mode == Mode::off || mode == Mode::strip ||
        (mode == Mode::duplicate && !(first && second))) {
        return {};
    }
    if (mode == Mode::tags || mode == Mode::parts) {
        const auto is_structure = [](Value field) { return field.has_children(); };
        if (mode == Mode::parts && (is_structure(first) || is_structure(second))) {
            return "a message was left as it is: its reasoning is an array or an object";
        }
        const Value content = message["content"];
        return can_hold_text(content) || content.is_array() ? "" : no_place;
    }
    const auto differ = [](Value left, Value right) {
        return left.is_string() && right.is_string() && !is_copy(left.string(), right.string()) &&
               !is_copy(right.string(), left.string());
    };
    if (differ(first, second)) {
        return "a message was left as it is: its reasoning and reasoning_content differ";
    }
    if (mode == Mode::duplicate) {
        return can_hold_text(first) || can_hold_text(second) ? "" : no_place;
    }
    const Value named = message[field_of(mode)];
    if (mode == Mode::thinking && (differ(named, first) || differ(named, second))) {
        return "a message was left as it is: its thinking and its reasoning differ";
    }
    return can_hold_text(named) ? "" : no_place;
}

bool has_reasoning_to_write(const Delta& delta, Mode mode) {
    const auto spelling = [&](auto test) {
        return test(delta.message["reasoning"]) || test(delta.message["reasoning_content"]);
    };
    switch (mode) {
    case Mode::duplicate:
        return delta.lifted;
    case Mode::tags:
        return !delta.reasoning.empty();
    case Mode::parts:
        return !delta.reasoning.empty() || spelling(std::mem_fn(&Value::has_children));
    default:
        return !delta.reasoning.empty() || spelling(std::mem_fn(&Value::is_string));
    }
}

} // namespace ra::chat
