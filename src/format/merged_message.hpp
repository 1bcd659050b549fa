#pragma once

#include "chat/delta.hpp"
#include "format/merged.hpp"
#include "format/tool_calls.hpp"

#include <array>
#include <string>
#include <vector>

namespace ra::format {

// The message that a choice's deltas add up to, still in the upstream's own dialect.
class MergedMessage {
public:
    MergedMessage();

    void add(const chat::Delta& delta);
    std::string to_json();

private:
    struct Spelling {
        std::string text;
        std::string others; // Values that are no text, as a list without brackets.
        bool seen = false;
        bool had_text = false;
        bool is_list = false;

        void add_other(json::Value value);
        std::string others_json() const;
    };
    // The entries of `reasoning_details` or `thinking_blocks`, each put together from its pieces.
    struct Blocks {
        std::vector<Merged> entries;
        std::string last_index;

        void add(json::Value list);
    };
    struct Part {
        enum class Kind : std::uint8_t { text, thinking, other } kind;
        std::string text; // This is escaped text, or the JSON of an `other` part.
    };

    void add_member(std::string_view key, json::Value member);
    void add_content(json::Value content);
    void add_part(Part::Kind kind, std::string_view text);
    void add_provider_fields(json::Value fields);
    void put_content();

    Merged members_;
    std::array<Spelling, 2> spellings_;
    std::vector<Part> parts_;
    Blocks details_;
    Blocks thinking_blocks_;
    Blocks provider_blocks_; // LiteLLM repeats its blocks in `provider_specific_fields`.
    ToolCalls tool_calls_;
};

} // namespace ra::format
