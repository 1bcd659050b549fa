#pragma once

#include "chat/outline.hpp"

#include <vector>

namespace ra::chat {

// What is left to do to an array of parts once reasoning has been lifted out of it.
struct PartChanges {
    // A text part gets this range of the delta's answer.
    struct NewText {
        json::Value text;
        std::size_t offset;
        std::size_t length;
    };

    std::vector<json::Value> removed;
    std::vector<NewText> new_texts;
    bool answer_has_no_part = false;
};

// What one message says, whatever its dialect. Its texts are escaped, and last until the next
// frame.
struct Delta {
    // What `content` has to become, given what was lifted out of it or is held back.
    enum class Content : std::uint8_t { same, answer, changed_parts };

    Message message{};    // This is absent if the delta only releases text that was held back.
    json::Value choice{}; // The first delta of a choice has the object around it here.
    std::size_t slot = 0; // The choice has this position in Reply::choices.
    bool whole = false;   // It is a complete message, and no piece of a stream.
    bool last = false;    // Nothing may be held back past it.

    Content content = Content::same;
    bool lifted = false;  // Reasoning was taken out of the content.
    bool merged = false;  // `reasoning` is not `field`, and must replace what the spellings hold.
    bool blocked = false; // The mode would lose text, so the message has to stay as it is.
    bool keeps_thinking_part = false;
    Source source = no_source;
    std::string_view field{};     // The reasoning in its fields.
    std::string_view reasoning{}; // That and what was lifted out of the content, without copies.
    std::string_view kept{};      // The text of the thinking parts that stay in the content.
    std::string_view answer{};
    const PartChanges* part_changes = nullptr;

    std::string_view refusal() const { return message["refusal"].string(); }
    bool calls_tools() const {
        return message["tool_calls"].has_children() || message["function_call"].has_children();
    }
    // Whether it carries something that cannot be taken back once a client has it.
    bool answers() const { return !answer.empty() || calls_tools() || !refusal().empty(); }
};

} // namespace ra::chat
