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
    if (mode == Mode::off || mode == Mode::strip) {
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
    if (first.is_string() && second.is_string()) {
        return is_copy(first.string(), second.string()) || is_copy(second.string(), first.string())
                   ? ""
                   : "a message was left as it is: its reasoning and reasoning_content differ";
    }
    const bool has_place = (mode != Mode::reasoning_content && can_hold_text(first)) ||
                           (mode != Mode::reasoning && can_hold_text(second));
    return has_place ? "" : no_place;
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
