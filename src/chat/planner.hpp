#pragma once

#include "base/edits.hpp"
#include "chat/delta.hpp"
#include "chat/settings.hpp"
#include "json/editor.hpp"

namespace ra::chat {

// What has been written into one choice's content so far.
struct Writing {
    TagWriter block;
    TagReader probe; // watches whether the content opens with the tag by itself
    bool wrote = false;
    bool told = false;        // the content has the reasoning already
    bool has_a_block = false; // if only after answer text
};

// Turns a delta into the edits that a mode asks for. It knows nothing of dialects.
class Planner {
public:
    explicit Planner(const Settings& settings) : settings_(settings) {}

    // Whether the field that a mode writes reasoning to can take it. If it holds a number, boolean,
    // array or object, it is never overwritten.
    static bool has_place(const Message& message, Mode mode);
    // Whether a message that has no place would lose text, and so has to be left alone.
    static bool needs_place(const Delta& delta, Mode mode);

    void plan(const Delta& delta, const Rule& rule, Writing& writing, Edits& edits);

private:
    void duplicate(const Delta& delta);
    void rename(const Delta& delta, const Rule& rule);
    void write_tags(const Delta& delta, Writing& writing);
    void write_parts(const Delta& delta, Writing& writing);

    bool content_tells_it(const Delta& delta, Writing& writing);
    bool opens_with_tag(TagReader& probe, std::string_view answer);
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
};

} // namespace ra::chat
