#include "chat/planner.hpp"

#include "chat/parts.hpp"

namespace ra::chat {
namespace {

using json::Value;
using Content = Delta::Content;

bool can_hold_text(Value field) { return !field || field.is_string() || field.is_null(); }

bool is_lifted(const Delta& delta) {
    return is_content(delta.source) && !delta.keeps_thinking_part;
}

// The reasoning that a mode may move. A thinking part that stays in the content is not that.
std::string_view text_of(const Delta& delta) {
    return is_content(delta.source) && !is_lifted(delta) ? std::string_view() : delta.reasoning;
}

Value origin_of(const Delta& delta) {
    return delta.source == Source::none ? Value() : delta.message[key_of(delta.source)];
}

bool wants_fill(const Delta& delta, Fill fill) {
    return fill != Fill::none && delta.message[MessageKey::role].is("assistant") &&
           (fill == Fill::all_turns || delta.calls_tools());
}

} // namespace

bool Planner::has_place(const Message& message, Mode mode) {
    const auto takes = [&](MessageKey key) { return can_hold_text(message[key]); };
    switch (mode) {
    case Mode::duplicate:
        return takes(MessageKey::reasoning) || takes(MessageKey::reasoning_content);
    case Mode::reasoning:
        return takes(MessageKey::reasoning);
    case Mode::reasoning_content:
        return takes(MessageKey::reasoning_content);
    case Mode::tags:
    case Mode::parts:
        return takes(MessageKey::content) || message[MessageKey::content].is_array();
    default:
        return true;
    }
}

bool Planner::needs_place(const Delta& delta, Mode mode) {
    return mode == Mode::tags || mode == Mode::parts ? !delta.reasoning.empty() : is_lifted(delta);
}

void Planner::plan(const Delta& delta, const Rule& rule, Writing& writing, Edits& edits) {
    edits_ = &edits;
    editor_.start(delta.message.object(), edits);
    switch (rule.mode) {
    case Mode::off:
        break;
    case Mode::duplicate:
        duplicate(delta);
        break;
    case Mode::reasoning:
    case Mode::reasoning_content:
        rename(delta, rule);
        break;
    case Mode::tags:
        write_tags(delta, writing);
        break;
    case Mode::parts:
        write_parts(delta, writing);
        break;
    case Mode::strip:
        remove_everything(delta.message);
        write_content(delta);
        break;
    }
    editor_.finish();
}

void Planner::duplicate(const Delta& delta) {
    const std::string_view text = text_of(delta);
    if (!text.empty() || delta.mirrored) {
        const auto offer = [&](MessageKey key) {
            const Value field = delta.message[key];
            if (field.string().empty() ? can_hold_text(field) && !text.empty() : delta.mirrored) {
                give(delta, key, origin_of(delta), text);
            }
        };
        offer(MessageKey::reasoning);
        offer(MessageKey::reasoning_content);
    }
    write_content(delta);
}

void Planner::rename(const Delta& delta, const Rule& rule) {
    const bool to_reasoning = rule.mode == Mode::reasoning;
    const MessageKey key = to_reasoning ? MessageKey::reasoning : MessageKey::reasoning_content;
    const MessageKey other_key =
        to_reasoning ? MessageKey::reasoning_content : MessageKey::reasoning;
    const Value named = delta.message[key];
    const Value other = delta.message[other_key];
    std::string_view text = text_of(delta);
    Value anchor = origin_of(delta);
    bool has_value = true;
    if (!can_hold_text(named) || (!named.string().empty() && !delta.mirrored)) {
        has_value = false; // it keeps the one that it has
    } else if (text.empty()) {
        anchor = other;
        if (wants_fill(delta, rule.fill)) {
            text = settings_.fill_text;
        } else if ((!delta.whole && !delta.answer.empty()) || !named.string().empty() ||
                   !other.string().empty()) {
            // A "" beside answer text, for which some clients open a thinking block, or a mirror.
            has_value = false;
            if (named.is_string()) {
                editor_.remove(named);
            }
        } else {
            has_value = named.is_string() || other.is_string();
        }
    }
    remove_text(delta.message, other_key);
    if (delta.message.repeats()) {
        remove_text(delta.message, key, named);
    }
    if (rule.only) {
        remove_other_dialects(delta.message);
    }
    if (has_value && named) {
        json::set_string(*edits_, named, text);
    } else if (has_value) {
        editor_.add_string(anchor, json::name_of(key), text);
    }
    write_content(delta);
}

[[gnu::noinline]] void Planner::write_tags(const Delta& delta, Writing& writing) {
    if (!has_place(delta.message, Mode::tags)) {
        return;
    }
    const Tag& tag = settings_.tags.written();
    text_.clear();
    if (!content_tells_it(delta, writing) && !delta.reasoning.empty()) {
        writing.block.write(delta.reasoning, tag, text_);
        writing.wrote = true;
    }
    if (writing.block.open() && (delta.last || delta.answers())) {
        writing.block.close(tag, text_);
    }
    remove_text(delta.message, MessageKey::reasoning);
    remove_text(delta.message, MessageKey::reasoning_content);
    write_content(delta, text_.view());
}

[[gnu::noinline]] void Planner::write_parts(const Delta& delta, Writing& writing) {
    const Value content = delta.message[MessageKey::content];
    const bool writes = !delta.reasoning.empty() && !content_tells_it(delta, writing);
    remove_everything(delta.message);
    if (!writes) {
        write_content(delta);
        return;
    }
    if (content.is_array() && delta.content != Content::answer) {
        json::prepend_element(*edits_, content, thinking_part(delta.reasoning));
        write_content(delta);
        return;
    }
    text_.clear();
    text_.append("[", thinking_part(delta.reasoning));
    if (!delta.answer.empty()) {
        text_.append(",", text_part(delta.answer));
    }
    text_.append("]");
    if (content) {
        edits_->replace(content.raw(), text_.view());
        remove_other_contents(delta.message, content);
    } else {
        editor_.add_json(origin_of(delta), "content", text_.view());
    }
}

// Whether the content has this reasoning by itself, so that writing it would tell it twice.
bool Planner::content_tells_it(const Delta& delta, Writing& writing) {
    writing.told = writing.told || delta.keeps_thinking_part;
    if (!delta.answer.empty() && !writing.told && !is_lifted(delta)) {
        writing.told = !writing.wrote && opens_with_tag(writing.probe, delta.answer);
        if (delta.answer.front() == '<' && !writing.has_a_block) {
            TagReader probe;
            writing.has_a_block = opens_with_tag(probe, delta.answer);
        }
    }
    // The spellings are about to go, so they are written unless the content opened with the block.
    const bool field_stays = delta.source > Source::reasoning_content && !is_content(delta.source);
    return !is_lifted(delta) && (writing.told || (writing.has_a_block && field_stays));
}

bool Planner::opens_with_tag(TagReader& probe, std::string_view answer) {
    if (!probe.answering()) {
        scratch_.clear();
        probe.feed(answer, settings_.tags.all().first(1), false, {scratch_, scratch_});
    }
    return probe.saw_block();
}

// Makes a field hold the text. Of a repeated key, most clients read the last copy.
void Planner::give(const Delta& delta, MessageKey key, Value anchor, std::string_view text) {
    if (!delta.message.last(key)) {
        editor_.add_string(anchor, json::name_of(key), text);
        return;
    }
    delta.message.each(key, [&](Value copy) {
        if (can_hold_text(copy)) {
            json::set_string(*edits_, copy, copy == delta.message.last(key) ? text : "");
        }
    });
}

// Leaves the answer in the content, after `prefix`.
void Planner::write_content(const Delta& delta, std::string_view prefix) {
    if (delta.content == Content::same && prefix.empty()) {
        return;
    }
    const Value content = delta.message[MessageKey::content];
    if (content.is_array() && delta.content != Content::answer) {
        write_changed_parts(delta, prefix);
        return;
    }
    if (content.is_string() && delta.content == Content::same) {
        edits_->replace(start_point(content.string()), prefix);
    } else {
        scratch_.clear();
        scratch_.append(prefix, delta.answer);
        if (content) {
            json::set_string(*edits_, content, scratch_.view());
        } else {
            editor_.add_string(origin_of(delta), "content", scratch_.view());
        }
    }
    remove_other_contents(delta.message, content);
}

// Once the copy that counts has changed, another of a repeated `content` might count in its place.
[[gnu::noinline]] void Planner::remove_other_contents(const Message& message, Value content) {
    message.each(MessageKey::content, [&](Value copy) {
        if (copy != content) {
            editor_.remove(copy);
        }
    });
}

[[gnu::noinline]] void Planner::write_changed_parts(const Delta& delta, std::string_view prefix) {
    const PartChanges& changes = *delta.part_changes;
    const std::string_view homeless =
        changes.answer_has_no_part ? delta.answer : std::string_view();
    if (!prefix.empty() || !homeless.empty()) {
        json::prepend_element(*edits_, delta.message[MessageKey::content],
                              text_part(std::string(prefix).append(homeless)));
    }
    for (const auto& [text, offset, length] : changes.new_texts) {
        json::set_string(*edits_, text, delta.answer.substr(offset, length));
    }
    json::remove_children(*edits_, changes.removed);
}

void Planner::remove_text(const Message& message, MessageKey key, Value except) {
    message.each(key, [&](Value copy) {
        if (copy != except && can_hold_text(copy)) {
            editor_.remove(copy);
        }
    });
}

void Planner::remove_all(const Message& message, MessageKey key) {
    message.each(key, [&](Value copy) { editor_.remove(copy); });
}

void Planner::remove_other_dialects(const Message& message) {
    remove_all(message, MessageKey::reasoning_text);
    remove_text(message, MessageKey::thinking);
    remove_all(message, MessageKey::reasoning_details);
    remove_all(message, MessageKey::reasoning_opaque);
}

void Planner::remove_everything(const Message& message) {
    remove_all(message, MessageKey::reasoning);
    remove_all(message, MessageKey::reasoning_content);
    remove_other_dialects(message);
}

} // namespace ra::chat
