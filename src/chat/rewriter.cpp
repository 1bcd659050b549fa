#include "chat/rewriter.hpp"

#include "chat/obstacles.hpp"
#include "chat/parts.hpp"

namespace ra::chat {
namespace {

using json::Value;
using Content = Delta::Content;

Value origin_of(const Delta& delta) {
    if (delta.source == no_source) {
        return {};
    }
    return delta.message[delta.source < source_fields.size() ? MessageKey(delta.source)
                                                             : MessageKey("content")];
}

// Under `tags`, such a field is not lost if it is not written, and a second run finds it again.
bool field_stays(const Delta& delta) { return delta.source >= spellings && !delta.lifted; }

// A spelling may have been read in place of `thinking`, whose own text must not be lost.
std::string_view with_own_text(const Delta& delta, std::string_view own, std::string& storage) {
    return delta.merged && !is_copy(own, delta.field) ? join(own, delta.reasoning, storage)
                                                      : delta.reasoning;
}

bool wants_fill(const Delta& delta, Fill fill) {
    return fill != Fill::none && delta.message["role"].is("assistant") &&
           (fill == Fill::all_turns || delta.calls_tools());
}

} // namespace

void Rewriter::rewrite(const Delta& delta, const Rule& rule, InlineState* state, Edits& edits) {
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
    case Mode::thinking:
        rename(delta, rule);
        break;
    case Mode::tags:
        write_tags(delta, state);
        break;
    case Mode::parts:
        write_parts(delta);
        break;
    case Mode::strip:
        remove_sources(delta.message, 0);
        write_content(delta);
        break;
    }
    editor_.finish();
}

void Rewriter::duplicate(const Delta& delta) {
    const std::string_view text = delta.reasoning;
    if (!text.empty() || delta.merged) {
        const auto offer = [&](MessageKey key) {
            const Value field = delta.message[key];
            if (field.string().empty() ? can_hold_text(field) && !text.empty() : delta.merged) {
                give(delta, key, origin_of(delta), text);
            }
        };
        offer("reasoning");
        offer("reasoning_content");
    }
    write_content(delta);
}

void Rewriter::rename(const Delta& delta, const Rule& rule) {
    const MessageKey key = field_of(rule.mode);
    const bool removes_both = key.index >= spellings;
    const MessageKey other_key(
        key.index == 0 || (removes_both && !delta.message["reasoning"].is_string()) ? 1U : 0U);
    const Value named = delta.message[key];
    const Value other = delta.message[other_key];
    std::string_view text = with_own_text(delta, named.string(), joined_);
    Value anchor = origin_of(delta);
    bool has_value = true;
    if (!can_hold_text(named) ||
        (!named.string().empty() && !delta.merged &&
         (text.data() == named.string().data() || is_copy(text, named.string())))) {
        has_value = false; // The field keeps the value that it has.
    } else if (text.empty()) {
        anchor = other;
        if (wants_fill(delta, rule.fill)) {
            text = settings_.fill_text;
        } else if ((!delta.whole && !delta.answer.empty()) || !named.string().empty() ||
                   !other.string().empty()) {
            // Some clients open a thinking block for each "" beside answer text, so that goes. So
            // does text that only repeats what was lifted out of the content.
            has_value = false;
            if (named.is_string()) {
                editor_.remove(named);
            }
        } else {
            has_value = named.is_string() || other.is_string();
        }
    }
    remove_text(delta.message, other_key);
    if (removes_both) {
        remove_text(delta.message, MessageKey(1 - other_key.index));
    }
    if (delta.message.repeats()) {
        remove_text(delta.message, key, named);
    }
    if (rule.only) {
        remove_sources(delta.message, spellings, key.index);
    }
    if (has_value && named) {
        json::set_string(*edits_, named, text);
    } else if (has_value) {
        editor_.add_string(anchor, key.name(), text);
    }
    write_content(delta);
}

[[gnu::noinline, gnu::flatten]] void Rewriter::write_tags(const Delta& delta, InlineState* state) {
    if (!find_obstacle(delta.message, Mode::tags).empty()) {
        return;
    }
    remove_text(delta.message, "reasoning");
    remove_text(delta.message, "reasoning_content");
    text_.clear();
    state == nullptr ? write_whole_block(delta) : write_piece_of_block(delta, *state);
}

// Reasoning that the content has by itself is not written again, and a block of its own that lacks
// some is given the rest.
void Rewriter::write_whole_block(const Delta& delta) {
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
    if (probe.saw_block() && delta.message["content"].is_string()) {
        rest.reasoning = join(delta.reasoning, own_block_.view(), joined_);
        rest.answer = own_answer_.view();
        rest.content = Content::answer;
    }
    TagWriter block;
    block.write(rest.reasoning, settings_.tags.written(), text_);
    block.close(settings_.tags.written(), text_);
    write_content(rest, text_.view());
}

void Rewriter::write_piece_of_block(const Delta& delta, InlineState& state) {
    const Tag& tag = settings_.tags.written();
    const bool inside_own = state.probe.inside();
    const bool mid_tag = state.probe.mid_tag() && !delta.last;
    if (TagReader later; delta.answer.starts_with('<') && !state.has_a_block) {
        state.has_a_block = read_own_block(later, delta);
    }
    std::string_view text = mid_tag && field_stays(delta) ? "" : delta.reasoning;
    if (read_own_block(state.probe, delta) || state.has_a_block) {
        state.has_a_block = true;
        state.transcript.add(0, own_block_.view());
        text = field_stays(delta) ? "" : state.transcript.add(1, text);
    }
    if (state.probe.held() > 0) {
        state.probe = state.probe.fork(); // The content passes, so no copy of it has to be held.
    }
    if (mid_tag || !state.deferred.empty()) {
        state.deferred += text;
        text = mid_tag ? std::string_view() : joined_ = std::exchange(state.deferred, {});
    }
    if (inside_own) {
        state.block.write_inside(text, tag, text_);
    } else if (!text.empty()) {
        state.block.write(text, tag, text_);
    }
    if (state.block.open() && (delta.last || delta.answers())) {
        state.block.close(tag, text_);
    }
    write_content(delta, text_.view());
}

// Parts a content into its own reasoning and the rest, and says whether it has any.
bool Rewriter::read_own_block(TagReader& probe, const Delta& delta) {
    own_block_.clear();
    own_answer_.clear();
    own_block_.append(delta.kept);
    if (!probe.answering()) {
        probe.feed(delta.answer, settings_.tags.all().first(1), false, {own_block_, own_answer_});
    }
    return probe.saw_block() || delta.keeps_thinking_part;
}

[[gnu::noinline]] void Rewriter::write_parts(const Delta& delta) {
    const Value content = delta.message["content"];
    TagReader probe;
    const bool has_own = read_own_block(probe, delta);
    remove_sources(delta.message, 0);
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
void Rewriter::give(const Delta& delta, MessageKey key, Value anchor, std::string_view text) {
    if (!delta.message.last(key)) {
        editor_.add_string(anchor, key.name(), text);
        return;
    }
    delta.message.each(key, [&](Value copy) {
        if (can_hold_text(copy)) {
            json::set_string(*edits_, copy, copy == delta.message.last(key) ? text : "");
        }
    });
}

// Leaves the answer in the content, after `prefix`.
void Rewriter::write_content(const Delta& delta, std::string_view prefix) {
    if (delta.content == Content::same && prefix.empty()) {
        return;
    }
    const Value content = delta.message["content"];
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
[[gnu::noinline]] void Rewriter::remove_other_contents(const Message& message, Value content) {
    message.each("content", [&](Value copy) {
        if (copy != content) {
            editor_.remove(copy);
        }
    });
}

[[gnu::noinline]] void Rewriter::write_changed_parts(const Delta& delta, std::string_view prefix) {
    const PartChanges& changes = *delta.part_changes;
    const std::string_view homeless =
        changes.answer_has_no_part ? delta.answer : std::string_view();
    if (!prefix.empty() || !homeless.empty()) {
        json::prepend_element(*edits_, delta.message["content"],
                              text_part(std::string(prefix).append(homeless)));
    }
    for (const auto& [text, offset, length] : changes.new_texts) {
        json::set_string(*edits_, text, delta.answer.substr(offset, length));
    }
    json::remove_children(*edits_, changes.removed);
}

void Rewriter::remove_text(const Message& message, MessageKey key, Value except) {
    message.each(key, [&](Value copy) {
        if (copy != except && can_hold_text(copy)) {
            editor_.remove(copy);
        }
    });
}

void Rewriter::remove_sources(const Message& message, Source first, Source except) {
    // LiteLLM repeats the fields in an object of its own.
    std::vector<Value> copies;
    for (const Value member : message["provider_specific_fields"]) {
        if (std::ranges::any_of(source_fields, [&](const SourceField& field) {
                return member.has_key(field.name);
            })) {
            copies.push_back(member);
        }
    }
    json::remove_children(*edits_, copies);
#pragma GCC unroll 16
    for (Source source = first; source < source_fields.size(); ++source) {
        message.each(MessageKey(source), [&](Value copy) {
            if (source != except &&
                (!source_fields[source].only_as_string || can_hold_text(copy))) {
                editor_.remove(copy);
            }
        });
    }
}

} // namespace ra::chat
