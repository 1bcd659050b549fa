#pragma once

// The fields of a message in which servers put reasoning.

#include "base/buffer.hpp"
#include "json/document.hpp"

#include <array>

namespace ra::chat {

// Each of these returns a field's text, which may live in `storage`.
inline std::string_view string_text(json::Value field, Buffer& /*storage*/) {
    return field.string();
}
inline std::string_view no_text(json::Value /*field*/, Buffer& /*storage*/) { return {}; }
inline std::string_view details_text(json::Value field, Buffer& storage) {
    storage.clear();
    for (const json::Value entry : field.elements()) {
        if (!entry["type"].string().ends_with("encrypted")) {
            const std::string_view text = entry["text"].string();
            storage.append(text.empty() ? entry["summary"].string() : text);
        }
    }
    return storage.view();
}

inline std::string_view blocks_text(json::Value field, Buffer& storage) {
    storage.clear();
    for (const json::Value block : field.elements()) {
        storage.append(block["thinking"].string());
    }
    return storage.view();
}

struct SourceField {
    std::string_view name;
    std::string_view (*text)(json::Value field, Buffer& storage) = string_text;
    bool only_as_string = false; // Any other value under this name is a setting, and stays.
};

// The fields are read in this order, and the first two are the spellings that modes write.
// Everything else follows from a row: reading, stripping, assembling and the summary.
inline constexpr auto source_fields = std::to_array<SourceField>({
    {"reasoning"},
    {"reasoning_content"},
    {"reasoning_text"},                  // Copilot
    {"thinking", string_text, true},     // Ollama's own API
    {"reasoning_details", details_text}, // OpenRouter, Snowflake
    {"thinking_blocks", blocks_text},    // LiteLLM
    {"reasoning_opaque", no_text},       // Copilot's signature
});

// Where reasoning came from: a row of `source_fields`, or one of the values below.
using Source = std::size_t;
inline constexpr Source spellings = 2;
inline constexpr Source from_parts = source_fields.size();
inline constexpr Source from_tags = from_parts + 1;
inline constexpr Source no_source = from_tags + 1;

constexpr std::string_view source_name(Source source) {
    return source == from_tags    ? "tags"
           : source == from_parts ? "parts"
                                  : source_fields[source].name;
}

} // namespace ra::chat
