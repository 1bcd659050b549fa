#include "chat/planner.hpp"

#include "chat/parts.hpp"

#include <functional>

namespace ra::chat {
namespace {

using json::Value;
using Content = Delta::Content;

bool can_hold_text(Value field) { return !field || field.is_string() || field.is_null(); }

Value origin_of(const Delta& delta) {
    return delta.source == Source::none ? Value() : delta.message[key_of(delta.source)];
}

// Under `tags`, such a field is not lost if it is not written, and a second run finds it again.
bool field_stays(const Delta& delta) {
    return delta.source > Source::reasoning_content && !delta.lifted;
}

bool wants_fill(const Delta& delta, Fill fill) {
    return fill != Fill::none && delta.message[MessageKey::role].is("assistant") &&
           (fill == Fill::all_turns || delta.calls_tools());
}

} // namespace

std::string_view Planner::obstacle(const Message& message, Mode mode) {
    constexpr std::string_view no_place =
        "the field that should get the reasoning holds something other than text";
    const Value first = message[MessageKey::reasoning];
    const Value second = message[MessageKey::reasoning_content];
    if (mode == Mode::off || mode == Mode::strip) {
        return {};
    }
    if (mode == Mode::tags || mode == Mode::parts) {
        const auto is_structure = [](Value field) { return field.has_children(); };
        if (mode == Mode::parts && (is_structure(first) || is_structure(second))) {
            return "a message was left as it is: its reasoning is an array or an object";
        }
        const Value content = message[MessageKey::content];
        return can_hold_text(content) || content.is_array() ? "" : no_place;
    }
    if (first.is_string() && second.is_string()) {
        return is_copy(first.string(), second.string()) || is_copy(second.string(), first.string())
                   ? ""
                   : "a message was left as it is: its reasoning and reasoning_content differ";
    }
    const bool has_place = (mode != Mode::reasoning_content && can_hold_text(first)) ||
                           (mode != Mode::reasoning && can_hold_text(second));
    return has_place ? "" : no_place;
}

bool Planner::has_work(const Delta& delta, Mode mode) {
    const auto spelling = [&](auto test) {
        return test(delta.message[MessageKey::reasoning]) ||
               test(delta.message[MessageKey::reasoning_content]);
    };
    switch (mode) {
    case Mode::duplicate:
        return delta.lifted;
    case Mode::tags:
        return !delta.reasoning.empty();
    case Mode::parts:
        return !delta.reasoning.empty() || spelling(std::mem_fn(&Value::has_children));
    default:
        return !delta.reasoning.empty() || spelling(std::mem_fn(&Value::is_string));
    }
}

void Planner::plan(const Delta& delta, const Rule& rule, InlineState& writing, Edits& edits) {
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
        write_parts(delta);
        break;
    case Mode::strip:
        remove_everything(delta.message);
        write_content(delta);
        break;
    }
    editor_.finish();
}

void Planner::duplicate(const Delta& delta) {
    const std::string_view text = delta.reasoning;
    if (!text.empty() || delta.merged) {
        const auto offer = [&](MessageKey key) {
            const Value field = delta.message[key];
            if (field.string().empty() ? can_hold_text(field) && !text.empty() : delta.merged) {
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
    std::string_view text = delta.reasoning;
    Value anchor = origin_of(delta);
    bool has_value = true;
    if (!can_hold_text(named) ||
        (!named.string().empty() && !delta.merged && is_copy(text, named.string()))) {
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

[[gnu::noinline]] void Planner::write_tags(const Delta& delta, InlineState& writing) {
    if (!obstacle(delta.message, Mode::tags).empty()) {
        return;
    }
    remove_text(delta.message, MessageKey::reasoning);
    remove_text(delta.message, MessageKey::reasoning_content);
    text_.clear();
    delta.whole ? write_whole_block(delta) : write_piece_of_block(delta, writing);
}

// Reasoning that the content has by itself is not written again, and a block of its own that lacks
// some is given the rest.
void Planner::write_whole_block(const Delta& delta) {
    TagReader probe;
    const bool has_own = !delta.reasoning.empty() && read_own_block(probe, delta);
    probe.release(false, {own_block_, own_answer_});
    const bool is_told = is_copy(delta.reasoning, own_block_.view()) ||
                         (field_stays(delta) && !is_blank(own_block_.view()));
    if (delta.reasoning.empty() || (has_own && is_told)) {
        write_content(delta);
        return;
    }
    Delta rest = delta;
    if (probe.saw_block() && delta.message[MessageKey::content].is_string()) {
        rest.reasoning = join(delta.reasoning, own_block_.view(), joined_);
        rest.answer = own_answer_.view();
        rest.content = Content::answer;
    }
    TagWriter block;
    block.write(rest.reasoning, settings_.tags.written(), text_);
    block.close(settings_.tags.written(), text_);
    write_content(rest, text_.view());
}

void Planner::write_piece_of_block(const Delta& delta, InlineState& writing) {
    const Tag& tag = settings_.tags.written();
    const bool inside_own = writing.probe.inside();
    const bool mid_tag = writing.probe.mid_tag() && !delta.last;
    if (TagReader later; delta.answer.starts_with('<') && !writing.has_a_block) {
        writing.has_a_block = read_own_block(later, delta);
    }
    std::string_view text = mid_tag && field_stays(delta) ? "" : delta.reasoning;
    if (read_own_block(writing.probe, delta) || writing.has_a_block) {
        writing.has_a_block = true;
        writing.transcript.add(0, own_block_.view());
        text = field_stays(delta) ? "" : writing.transcript.add(1, text);
    }
    if (mid_tag || !writing.deferred.empty()) {
        writing.deferred += text;
        text = mid_tag ? std::string_view() : joined_ = std::exchange(writing.deferred, {});
    }
    if (inside_own) {
        writing.block.write_inside(text, tag, text_);
    } else if (!text.empty()) {
        writing.block.write(text, tag, text_);
        writing.wrote = true;
    }
    if (writing.block.open() && (delta.last || delta.answers())) {
        writing.block.close(tag, text_);
    }
    write_content(delta, text_.view());
}

// Parts a content into its own reasoning and the rest, and says whether it has any.
bool Planner::read_own_block(TagReader& probe, const Delta& delta) {
    own_block_.clear();
    own_answer_.clear();
    own_block_.append(delta.kept);
    if (!probe.answering()) {
        probe.feed(delta.answer, settings_.tags.all().first(1), false, {own_block_, own_answer_});
    }
    return probe.saw_block() || delta.keeps_thinking_part;
}

[[gnu::noinline]] void Planner::write_parts(const Delta& delta) {
    const Value content = delta.message[MessageKey::content];
    TagReader probe;
    const bool has_own = read_own_block(probe, delta);
    remove_everything(delta.message);
    if (delta.reasoning.empty() || (has_own && is_copy(delta.reasoning, own_block_.view()))) {
        write_content(delta);
        return;
    }
    if (const Value first = content.has_children() ? *content.begin() : Value();
        is_plain_thinking_part(first)) {
        scratch_.clear();
        for (const Value piece : first["thinking"]) {
            scratch_.append(text_of_part(piece).string());
        }
        edits_->replace(first["thinking"].raw(), "[",
                        text_part(join(delta.reasoning, scratch_.view(), joined_)), "]");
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
