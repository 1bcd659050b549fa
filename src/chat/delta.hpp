#pragma once

#include "chat/outline.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace ra::chat {

// Where reasoning came from. The fields have the values of their MessageKey.
enum class Source : std::uint8_t {
    reasoning,
    reasoning_content,
    reasoning_text,
    thinking,
    reasoning_details,
    parts,
    tags,
    none
};

constexpr bool is_content(Source source) {
    return source == Source::parts || source == Source::tags;
}
constexpr MessageKey key_of(Source source) {
    return is_content(source) ? MessageKey::content : static_cast<MessageKey>(source);
}

// What is left to do to an array of parts once reasoning has been lifted out of it.
struct PartChanges {
    struct NewText {
        json::Value text;
        std::size_t offset; // in the delta's answer
        std::size_t length;
    };

    std::vector<json::Value> removed;
    std::vector<NewText> new_texts;
    bool answer_has_no_part = false;
};

// What one message says, in whatever dialect. Its texts are escaped, and last until the next one.
struct Delta {
    // What `content` is to become, given what has been lifted out of it or is held back.
    enum class Content : std::uint8_t { same, answer, changed_parts };

    Message message;
    bool whole = false; // a complete text, not a piece of a stream
    bool last = false;  // nothing may be held back past it

    std::string_view field{};     // The reasoning in its fields.
    std::string_view reasoning{}; // That and what was lifted out of the content, without copies.
    std::string_view kept{};      // The text of the thinking parts that stay in the content.
    std::string_view answer{};
    Source source = Source::none;
    Content content = Content::same;
    bool lifted = false; // Reasoning was taken out of the content.
    bool merged = false; // `reasoning` is not `field`, and must replace what the spellings hold.
    bool keeps_thinking_part = false;
    const PartChanges* part_changes = nullptr;

    std::string_view refusal() const { return message[MessageKey::refusal].string(); }
    bool calls_tools() const {
        return message[MessageKey::tool_calls].has_children() ||
               message[MessageKey::function_call].has_children();
    }
    // Whether it carries something that cannot be taken back once a client has it.
    bool answers() const { return !answer.empty() || calls_tools() || !refusal().empty(); }
};

} // namespace ra::chat
