#pragma once

#include "json/fields.hpp"

#include <cstdint>
#include <vector>

namespace ra::chat {

enum class BodyKey : std::uint8_t {
    id,
    object,
    created,
    model,
    choices,
    usage,
    error,
    messages,
    stream,
    message,
    done,
    base_resp
};
enum class ChoiceKey : std::uint8_t { index, delta, message, finish_reason, error };

// The sources of reasoning come first, in the order in which they are read.
enum class MessageKey : std::uint8_t {
    reasoning,
    reasoning_content,
    reasoning_text,
    thinking,
    reasoning_details,
    reasoning_opaque,
    content,
    role,
    refusal,
    tool_calls,
    function_call
};

} // namespace ra::chat

namespace ra::json {

template <>
inline constexpr auto key_names<chat::BodyKey> = std::to_array<std::string_view>(
    {"id", "object", "created", "model", "choices", "usage", "error", "messages", "stream",
     "message", "done", "base_resp"});
template <>
inline constexpr auto key_names<chat::ChoiceKey> =
    std::to_array<std::string_view>({"index", "delta", "message", "finish_reason", "error"});
template <>
inline constexpr auto key_names<chat::MessageKey> = std::to_array<std::string_view>(
    {"reasoning", "reasoning_content", "reasoning_text", "thinking", "reasoning_details",
     "reasoning_opaque", "content", "role", "refusal", "tool_calls", "function_call"});

} // namespace ra::json

namespace ra::chat {

using Message = json::Fields<MessageKey>;

// Where the members that matter are in a body or chunk. Like a FieldIndex it looks at no scalar,
// so it is made once for each shape. Places count nodes from the body, and 0 is none.
struct Outline {
    struct MessagePlace {
        std::uint32_t place = 0;
        json::FieldIndex<MessageKey> fields;
    };
    struct Choice {
        std::uint32_t place = 0;
        json::FieldIndex<ChoiceKey> fields;
        MessagePlace delta;
        MessagePlace message;
    };

    void read(json::Value body);

    json::FieldIndex<BodyKey> fields;
    std::vector<Choice> choices;
    MessagePlace ollama; // Ollama's top-level message
    bool has_choices_array = false;
    bool has_delta = false;
    bool has_message = false;
    bool has_choice_without_delta = false;
    bool has_history = false; // objects in a top-level `messages`
    bool has_error_key = false;
};

// Whether a text that could not be read may be chat traffic.
bool hints_at_chat(std::string_view text);

// The name of the model API that a body or event belongs to, if it is one of the other big ones.
std::string_view other_api(json::Value body);

// A JSON object that may be chat traffic, seen through its outline.
class Body : public json::Fields<BodyKey> {
public:
    Body(json::Value object, const Outline& outline, std::uint64_t envelope = 0)
        : Fields(object, outline.fields), outline_(&outline), envelope_(envelope) {}

    // The envelope is all that the pipeline reads outside messages. Bodies with the same outline
    // and the same number here, other than 0, have the same one.
    std::uint64_t envelope() const { return envelope_; }
    template <class Visit> void each_of_envelope(Visit visit) const {
        for (const BodyKey key : {BodyKey::id, BodyKey::object, BodyKey::created, BodyKey::model,
                                  BodyKey::error, BodyKey::done}) {
            each(key, visit);
        }
        for (const json::Value member : last(BodyKey::base_resp)) {
            visit(member);
        }
        for (const Outline::Choice& place : outline_->choices) {
            for (const ChoiceKey key :
                 {ChoiceKey::index, ChoiceKey::finish_reason, ChoiceKey::error}) {
                choice(place).each(key, visit);
            }
        }
    }

    const Outline& outline() const { return *outline_; }
    json::Fields<ChoiceKey> choice(const Outline::Choice& choice) const {
        return {object().descendant(choice.place), choice.fields};
    }
    Message message(const Outline::MessagePlace& message) const {
        return {object().descendant(message.place), message.fields};
    }
    bool is_ollama() const {
        return outline_->ollama.place != 0 && last(BodyKey::done).is_boolean();
    }

    bool has_messages() const {
        return outline_->has_delta || outline_->has_message || outline_->has_history || is_ollama();
    }

private:
    const Outline* outline_;
    std::uint64_t envelope_;
};

} // namespace ra::chat
