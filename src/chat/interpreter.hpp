#pragma once

#include "chat/copies.hpp"
#include "chat/delta.hpp"
#include "chat/tags.hpp"

#include <deque>
#include <span>

namespace ra::chat {

// How much of a message is read as reasoning.
struct Extraction {
    std::span<const Tag> tags{};
    bool lifts = false;       // Reasoning in the content is taken out of it.
    bool lifts_parts = false; // So are Mistral's parts, unless the mode writes such parts itself.
    bool drops_signed = false;
    bool starts_open = false;
    bool flattens = false; // Text parts alone become a string, even if nothing was lifted.
    // This many source fields do not reach the output, so none of them may be passed over.
    Source merged_fields = 0;
    // The mode writes this field. If that has text already, earlier rows give way to it.
    Source target = 0;
};

// What one choice's earlier deltas mean for its next.
struct ExtractState {
    TagReader tags;
    Transcript transcript;
    Source source_field = no_source; // The foremost field that has given text.
    bool had_thinking_part = false;
};

// Reads a message in any dialect into a Delta. It knows nothing of modes.
class Interpreter {
public:
    void read(Delta& delta, ExtractState& state, const Extraction& extraction);
    // Says that the texts of all deltas so far are no longer needed.
    void clear() { used_ = 0; }

private:
    // The texts of one delta that are not views into the input.
    struct Storage {
        Buffer field;
        std::string fields;
        std::string merged;
        Buffer lifted;
        Buffer kept;
        Buffer answer;
        PartChanges part_changes;
    };

    void read_further_field(Delta& delta, ExtractState& state, const Extraction& extraction,
                            Source source);
    void read_content(Delta& delta, ExtractState& state, const Extraction& extraction);
    void read_parts(Delta& delta, ExtractState& state, const Extraction& extraction,
                    bool starts_open);
    bool read_thinking_part(json::Value part, json::Value pieces, bool lift, bool drops_signed);
    void finish_parts(Delta& delta, const ExtractState& state, const Extraction& extraction,
                      bool only_plain_text);
    void add_lifted(Delta& delta, ExtractState& state, Source source);
    Storage& storage();

    std::deque<Storage> storages_;
    std::size_t used_ = 0;
    Storage* current_ = nullptr; // Most deltas need none.
};

// Whether a message has any text or tool call, before anything is extracted.
bool says_anything(const Message& message);

} // namespace ra::chat
