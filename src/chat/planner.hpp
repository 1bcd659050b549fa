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
    TagReader probe;       // Follows a block that the content has by itself.
    Transcript transcript; // What that block has said, and what was written since.
    std::string deferred;  // Reasoning that came while the content was in the midst of a tag.
    bool wrote = false;
    bool has_a_block = false; // if only after answer text
};

// Turns a delta into the edits that a mode asks for. It knows nothing of dialects.
class Planner {
public:
    explicit Planner(const Settings& settings) : settings_(settings) {}

    // Why a mode could not write reasoning into this message without losing something, if so.
    static std::string_view obstacle(const Message& message, Mode mode);
    // Whether a mode has any reasoning to write.
    static bool has_work(const Delta& delta, Mode mode);

    void plan(const Delta& delta, const Rule& rule, InlineState& writing, Edits& edits);

private:
    void duplicate(const Delta& delta);
    void rename(const Delta& delta, const Rule& rule);
    void write_tags(const Delta& delta, InlineState& writing);
    void write_parts(const Delta& delta);

    void write_whole_block(const Delta& delta);
    void write_piece_of_block(const Delta& delta, InlineState& writing);
    bool read_own_block(TagReader& probe, const Delta& delta);
    void give(const Delta& delta, MessageKey key, json::Value anchor, std::string_view text);
    void write_content(const Delta& delta, std::string_view prefix = {});
    void write_changed_parts(const Delta& delta, std::string_view prefix);
    void remove_text(const Message& message, MessageKey key, json::Value except = {});
    void remove_other_contents(const Message& message, json::Value content);
    void remove_all(const Message& message, MessageKey key);
    void remove_other_dialects(const Message& message);
    void remove_everything(const Message& message);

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
