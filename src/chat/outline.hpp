#pragma once

#include "chat/sources.hpp"
#include "json/fields.hpp"
#include "json/shape.hpp"

#include <bitset>
#include <vector>

namespace ra::chat {

inline constexpr auto body_keys = std::to_array<std::string_view>(
    {"id", "object", "created", "model", "choices", "usage", "error", "messages", "stream",
     "message", "done", "base_resp"});
inline constexpr auto choice_keys = std::to_array<std::string_view>(
    {"index", "delta", "message", "finish_reason", "error", "usage"});
// The source fields come first, so that a Source is also the row of its key.
inline constexpr auto message_keys = [] {
    constexpr auto others = std::to_array<std::string_view>(
        {"content", "role", "refusal", "tool_calls", "function_call", "provider_specific_fields"});
    std::array<std::string_view, source_fields.size() + others.size()> keys;
    std::ranges::copy(others,
                      std::ranges::transform(source_fields, keys.begin(), &SourceField::name).out);
    return keys;
}();

using Message = json::Fields<message_keys>;
using MessageKey = json::Key<message_keys>;
using ChoiceFields = json::Fields<choice_keys>;

// Where the members that matter are in a body or chunk. It depends on no scalar, so it is made
// once for each shape. A place counts nodes from the body, and 0 means that there is none.
struct Outline {
    struct MessagePlace {
        std::uint32_t place = 0;
        json::FieldIndex<message_keys> fields;
    };
    struct Choice {
        std::uint32_t place = 0;
        json::FieldIndex<choice_keys> fields;
        MessagePlace delta;
        MessagePlace message;
    };

    void read(json::Value body);
    // Reads a choice or a history that has no body around it.
    void read_bare(json::Value value);
    // Fills in `envelope`, for a body that is small enough to be cached.
    void mark_envelope(json::Value body);

    void add_choice(json::Value body, json::Value choice);
    void add_history(json::Value body, json::Value messages);

    json::FieldIndex<body_keys> fields;
    std::vector<Choice> choices;
    std::vector<MessagePlace> history;
    MessagePlace ollama; // Ollama's own API has one message at the top level.
    bool has_choices_array = false;
    bool has_delta = false;
    bool has_message = false;
    // The nodes that decide which reply and choice a chunk belongs to, and how that ends.
    std::bitset<json::Shape::max_nodes> envelope;
};

// A JSON object that may be chat traffic, together with its outline.
class Body : public json::Fields<body_keys> {
public:
    Body(json::Value object, const Outline& outline)
        : Fields(object, outline.fields), outline_(&outline) {}

    const Outline& outline() const { return *outline_; }
    ChoiceFields choice(const Outline::Choice& choice) const {
        return {choice.place != 0 ? object().descendant(choice.place) : object(), choice.fields};
    }
    Message message(const Outline::MessagePlace& message) const {
        return {object().descendant(message.place), message.fields};
    }
    bool is_ollama() const { return outline_->ollama.place != 0 && last("done").is_boolean(); }
    bool is_request() const { return !outline_->history.empty() && !outline_->has_delta; }
    bool has_reply() const { return outline_->has_delta || outline_->has_message || is_ollama(); }

private:
    const Outline* outline_;
};

// Whether a text that could not be read may be chat traffic.
bool hints_at_chat(std::string_view text);

// The name of the API that a body or event belongs to, if it is one of the other common ones.
std::string_view other_api(json::Value body);

} // namespace ra::chat
