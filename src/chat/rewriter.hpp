#pragma once

#include "base/edits.hpp"
#include "chat/copies.hpp"
#include "chat/delta.hpp"
#include "chat/settings.hpp"
#include "json/editor.hpp"

namespace ra::chat {

// What has been written into one choice's content so far.
struct InlineState {
    TagWriter block;
    TagReader probe;          // Follows a block that the content has by itself.
    Transcript transcript;    // What that block has said, and what was written since.
    std::string deferred;     // Reasoning that came while the content was in the midst of a tag.
    bool has_a_block = false; // The content has had a block of its own, if only after answer text.
};

// Turns a delta into the edits that a mode asks for. It knows nothing of dialects.
class Rewriter {
public:
    explicit Rewriter(const Settings& settings) : settings_(settings) {}

    // A state is needed only under `tags`, for a piece of a stream.
    void rewrite(const Delta& delta, const Rule& rule, InlineState* state, Edits& edits);

private:
    void duplicate(const Delta& delta);
    void rename(const Delta& delta, const Rule& rule);
    void write_tags(const Delta& delta, InlineState* state);
    void write_parts(const Delta& delta);

    void write_whole_block(const Delta& delta);
    void write_piece_of_block(const Delta& delta, InlineState& state);
    bool read_own_block(TagReader& probe, const Delta& delta);
    void give(const Delta& delta, MessageKey key, json::Value anchor, std::string_view text);
    void write_content(const Delta& delta, std::string_view prefix = {});
    void write_changed_parts(const Delta& delta, std::string_view prefix);
    void remove_text(const Message& message, MessageKey key, json::Value except = {});
    void remove_other_contents(const Message& message, json::Value content);
    void remove_sources(const Message& message, Source first, Source except = no_source);

    const Settings& settings_;
    Edits* edits_ = nullptr;
    json::ObjectEditor editor_;
    Buffer text_;
    Buffer scratch_;
    Buffer own_block_; // The reasoning that a content has in the form that the mode writes.
    Buffer own_answer_;
    std::string joined_;
};

} // namespace ra::chat
