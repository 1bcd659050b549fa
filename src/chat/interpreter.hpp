#pragma once

#include "base/buffer.hpp"
#include "chat/copies.hpp"
#include "chat/delta.hpp"
#include "chat/tags.hpp"

#include <span>

namespace ra::chat {

// What to lift out of a message's content.
struct Extraction {
    std::span<const Tag> tags{};
    bool parts = false;
    bool starts_open = false;
    bool flattens = false; // text parts alone become a string, even if nothing was lifted
    // The fields up to this one do not reach the output, so none of them may be passed over.
    Source merges_up_to = Source::reasoning;
};

// What one choice's earlier deltas mean for its next.
struct ExtractState {
    TagReader tags;
    Transcript transcript;
    Source source_field = Source::none; // the foremost field that has given text
    bool had_thinking_part = false;
};

// Reads a message in any dialect into a Delta. It knows nothing of modes.
class Interpreter {
public:
    void read(Delta& delta, ExtractState& state, const Extraction& extraction);

    // The text of one source that is a field, whether or not it is the one that counts.
    std::string_view field_text(const Message& message, Source source);

private:
    void read_fields(Delta& delta, ExtractState& state, const Extraction& extraction);
    void read_further_field(Delta& delta, ExtractState& state, const Extraction& extraction,
                            Source source);
    void read_content(Delta& delta, ExtractState& state, const Extraction& extraction);
    void read_parts(Delta& delta, ExtractState& state, const Extraction& extraction,
                    bool starts_open);
    bool read_thinking_part(json::Value part, bool lift);
    void add_lifted(Delta& delta, ExtractState& state, Source source);

    Buffer details_;
    std::string fields_;
    std::string merged_;
    Buffer kept_;
    Buffer reasoning_;
    Buffer answer_;
    PartChanges part_changes_;
};

// Whether a message has any text or tool call, before anything is extracted.
bool says_anything(const Message& message);

} // namespace ra::chat
