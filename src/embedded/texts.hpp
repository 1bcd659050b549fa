#pragma once

// What counts as chat traffic inside another document, as structure or as text.

#include "chat/outline.hpp"
#include "embedded/search.hpp"

namespace ra::embedded {

enum class Contents : std::uint8_t { other, json_error, chat };

// Says what a value itself is, and reads its outline. Many things have `messages`, so unless the
// value stands where a body is expected, each of those must have a role.
Contents classify(json::Value value, bool expected, const chat::Tags& tags, chat::Outline& outline);

// Finds out what a text holds. The sink hears nothing of it but the name of another API.
Contents probe_text(std::string_view text, bool expected, const Context& context);

// Hands the text's frames to the sink, all on this line of the cassette. Returns whether it has a
// request.
bool read_text(std::string_view text, std::uint64_t line, const Context& context, Edits& edits);

} // namespace ra::embedded
