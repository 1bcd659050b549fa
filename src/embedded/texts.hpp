#pragma once

// Traffic that a cassette keeps as text is read like an input of its own.

#include "embedded/search.hpp"

namespace ra::embedded {

enum class Contents : std::uint8_t { other, json_error, chat };

// Finds out what a text holds, and tells no sink of it.
Contents probe_text(std::string_view text, const Context& context);

// Hands the text's frames to the sink, all on this line of the cassette. If it `continues`, its
// stream goes on in the next text. Returns whether it has a request.
bool read_text(std::string_view text, std::uint64_t line, bool continues, const Context& context,
               Edits& edits);

} // namespace ra::embedded
