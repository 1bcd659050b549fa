#pragma once

// The parts of a `content` that is an array. Texts are escaped.

#include "json/document.hpp"

#include <string>
#include <string_view>

namespace ra::chat {

// The string of {"type":"text","text":...}, or an absent value.
inline json::Value text_of_part(json::Value part) {
    const json::Value text = part["text"];
    return text.is_string() && part["type"].is("text") ? text : json::Value();
}

// A text part that has nothing else, such as cache_control, to lose.
inline bool is_plain_text_part(json::Value part) {
    return part.node()->span == 3 && text_of_part(part);
}

// Returns the array of pieces of Mistral's thinking part or Databricks' reasoning part.
// Anthropic's blocks have Mistral's type, but a string for their thinking.
inline json::Value thinking_of(json::Value part) {
    const json::Value type = part["type"];
    return type.is("thinking")    ? part["thinking"].elements()
           : type.is("reasoning") ? part["summary"].elements()
                                  : json::Value();
}

inline json::Value text_of_piece(json::Value piece) {
    const json::Value text = piece["text"];
    return text.is_string() && piece["type"].string().ends_with("text") ? text : json::Value();
}

inline bool is_signed(json::Value part, json::Value pieces) {
    bool found = !part["signature"].is_empty();
    for (const json::Value piece : pieces) {
        found = found || !piece["signature"].is_empty();
    }
    return found;
}

// A thinking part that is all text: no references, and no signature.
inline bool is_plain_thinking_part(json::Value part) {
    bool plain = thinking_of(part) && part["thinking"] && part["signature"].is_empty();
    for (const json::Value piece : part["thinking"]) {
        plain = plain && text_of_part(piece);
    }
    return plain;
}

inline std::string text_part(std::string_view text) {
    return std::string(R"({"type":"text","text":")").append(text).append(R"("})");
}

inline std::string thinking_part(std::string_view text) {
    return R"({"type":"thinking","thinking":[)" + text_part(text) + "]}";
}

} // namespace ra::chat
