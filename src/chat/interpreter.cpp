#include "chat/interpreter.hpp"

#include "chat/parts.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

using json::Value;

static_assert(no_source <= Transcript::max_sources);

// In a stream, two pieces of text follow each other with nothing between them.
std::string_view concatenate(std::string_view first, std::string_view second,
                             std::string& storage) {
    return first.empty() ? second : storage = std::string(first).append(second);
}

} // namespace

void Interpreter::read(Delta& delta, ExtractState& state, const Extraction& extraction) {
    current_ = nullptr;
    const std::string_view first = delta.message["reasoning"].string();
    const std::string_view second = delta.message["reasoning_content"].string();
    if (!first.empty() || !second.empty()) {
        delta.field = first.empty() ? second : first;
        if (!first.empty() && !second.empty() && first != second &&
            (extraction.merged_fields > 0 || is_copy(first, second))) {
            delta.field = join(first, second, storage().fields);
        }
        delta.source = delta.field.data() == second.data() ? 1 : 0;
        // A stream may change from one spelling to the other, so both count as one source.
        delta.reasoning =
            extraction.lifts && !delta.whole ? state.transcript.add(0, delta.field) : delta.field;
    }
    constexpr auto further = MessageKey(source_fields.size()).bit() - MessageKey(spellings).bit();
    delta.message.any_key(further, [&](MessageKey key) {
        read_further_field(delta, state, extraction, key.index);
        return false;
    });
    delta.merged = delta.reasoning.size() != delta.field.size();
    state.source_field = std::min(state.source_field, delta.source);

    const Value content = delta.message["content"];
    delta.answer = content.is_number() ? content.raw() : content.string();
    const bool seeks_tags = !extraction.tags.empty() && !state.tags.answering();
    if (content.is_array() || (seeks_tags && (!delta.answer.empty() || delta.last))) {
        read_content(delta, state, extraction);
    }
}

// Some servers send the same text in several fields. Where all of them reach the output, only the
// first is read.
[[gnu::noinline]] void Interpreter::read_further_field(Delta& delta, ExtractState& state,
                                                       const Extraction& extraction,
                                                       Source source) {
    const bool merges = source < extraction.merged_fields;
    // In a piece of a stream, even a space is text.
    const auto is_free = [&](std::string_view text) {
        return delta.whole ? is_blank(text) : text.empty();
    };
    const bool is_first =
        is_free(delta.field) &&
        (delta.whole || source == extraction.target || source <= state.source_field) &&
        (source >= extraction.target ||
         is_free(delta.message[MessageKey(extraction.target)].string()));
    if (!merges && !is_first) {
        return;
    }
    Storage& own = storage();
    // This field's text may take the place in which that of an earlier one lies.
    if (!delta.field.empty() && delta.field.data() == own.field.begin()) {
        delta.reasoning = own.merged = std::string(delta.reasoning);
        delta.field = own.fields = std::string(delta.field);
    }
    const std::string_view text =
        source_fields[source].text(delta.message[MessageKey(source)], own.field);
    if (text.empty()) {
        return;
    }
    if (source == extraction.target) {
        state.source_field = 0; // It ranks with the spellings.
    }
    if (delta.whole) {
        delta.reasoning = delta.field = join(delta.field, text, own.fields);
    } else if (text == delta.field) {
        state.transcript.catch_up(source);
    } else {
        const std::string_view added =
            extraction.lifts ? state.transcript.add(merges ? source : 0, text) : text;
        delta.reasoning = concatenate(delta.reasoning, added, own.merged);
        delta.field = delta.field.empty() ? text : delta.field;
    }
    delta.source = delta.field.data() == text.data() ? source : delta.source;
}

[[gnu::noinline, gnu::flatten]] void Interpreter::read_content(Delta& delta, ExtractState& state,
                                                               const Extraction& extraction) {
    const bool starts_open =
        extraction.starts_open && state.source_field == no_source && !state.had_thinking_part;
    Storage& own = storage();
    own.lifted.clear();
    own.answer.clear();
    if (delta.message["content"].is_array()) {
        read_parts(delta, state, extraction, starts_open);
        return;
    }
    state.tags.feed(delta.answer, extraction.tags, starts_open, {own.lifted, own.answer});
    if (delta.last) {
        state.tags.release(starts_open, {own.lifted, own.answer});
    }
    if (own.answer.view() != delta.answer) {
        delta.answer = own.answer.view();
        delta.content = Delta::Content::answer;
    }
    add_lifted(delta, state, from_tags);
}

void Interpreter::read_parts(Delta& delta, ExtractState& state, const Extraction& extraction,
                             bool starts_open) {
    Storage& own = storage();
    std::vector<PartChanges::NewText>& new_texts = own.part_changes.new_texts;
    own.part_changes.removed.clear();
    new_texts.clear();
    own.kept.clear();
    const TagReader::Split split{own.lifted, own.answer};
    bool has_thinking = false;
    bool keeps_own = false;
    bool only_plain_text = true;
    for (const Value part : delta.message["content"]) {
        if (const Value pieces = thinking_of(part)) {
            has_thinking = state.had_thinking_part = true;
            starts_open = false;
            const bool is_mistrals = pieces.has_key("thinking");
            const bool lift = is_mistrals ? extraction.lifts_parts : extraction.lifts;
            keeps_own = keeps_own || (is_mistrals && !lift);
            only_plain_text &= read_thinking_part(part, pieces, lift, extraction.drops_signed);
        } else if (const Value text = text_of_part(part)) {
            const std::size_t offset = own.answer.size();
            extraction.tags.empty()
                ? own.answer.append(text.string())
                : state.tags.feed(text.string(), extraction.tags, starts_open, split);
            new_texts.push_back({text, offset, own.answer.size() - offset});
            only_plain_text = only_plain_text && is_plain_text_part(part);
        } else {
            only_plain_text = false;
        }
    }
    if (delta.last) {
        state.tags.release(starts_open, split);
    }
    finish_parts(delta, state, extraction, only_plain_text);
    delta.keeps_thinking_part = keeps_own;
    add_lifted(delta, state, has_thinking && !keeps_own ? from_parts : from_tags);
}

// Decides what has to become of the array.
void Interpreter::finish_parts(Delta& delta, const ExtractState& state,
                               const Extraction& extraction, bool only_plain_text) {
    Storage& own = storage();
    auto& [removed, new_texts, answer_has_no_part] = own.part_changes;
    answer_has_no_part = new_texts.empty() && !own.answer.empty();
    if (delta.whole && !state.tags.saw_block()) {
        new_texts.clear(); // With no tag, whitespace that was held stays in the part that had it.
    } else if (!new_texts.empty()) {
        new_texts.back().length = own.answer.size() - new_texts.back().offset;
    }

    delta.answer = own.answer.view();
    delta.kept = own.kept.view();
    delta.part_changes = &own.part_changes;
    const bool lifted = !removed.empty() || (delta.whole && state.tags.saw_block());
    if (only_plain_text && (lifted || extraction.flattens)) {
        delta.content = Delta::Content::answer;
    } else if (extraction.lifts) {
        delta.content = Delta::Content::changed_parts;
    }
}

// Returns whether all of the part goes. What is not text, such as a reference, stays in it, and a
// signed part stays whole, since its signature has to go back to the server with its text.
bool Interpreter::read_thinking_part(Value part, Value pieces, bool lift, bool drops_signed) {
    Storage& own = storage();
    std::vector<Value>& removed = own.part_changes.removed;
    const std::size_t removed_before = removed.size();
    const bool removes = lift && (drops_signed || !is_signed(part, pieces));
    bool only_text = true;
    for (const Value piece : pieces) {
        const Value text = text_of_piece(piece);
        (lift ? own.lifted : own.kept).append(text.string());
        only_text = only_text && text;
        if (text && removes) {
            removed.push_back(piece);
        }
    }
    if (only_text && removes) {
        removed.resize(removed_before);
        removed.push_back(part);
    }
    return only_text && removes;
}

// A block is always reasoning. Only what repeats a field is left out.
void Interpreter::add_lifted(Delta& delta, ExtractState& state, Source source) {
    Storage& own = storage();
    if (own.lifted.empty()) {
        return;
    }
    const std::string_view before = delta.reasoning;
    if (delta.whole) {
        delta.reasoning = join(before, own.lifted.view(), own.merged);
    } else if (const std::string_view added = state.transcript.add(from_tags, own.lifted.view());
               !added.empty()) {
        delta.reasoning = concatenate(before, added, own.merged);
    }
    delta.lifted = true;
    if (delta.reasoning.data() != before.data()) {
        delta.merged = true;
        delta.source = before.empty() ? source : delta.source;
    }
}

[[gnu::noinline]] Interpreter::Storage& Interpreter::storage() {
    if (current_ == nullptr) {
        current_ = used_ < storages_.size() ? &storages_[used_] : &storages_.emplace_back();
        ++used_;
    }
    return *current_;
}

[[gnu::noinline]] bool says_anything(const Message& message) {
    constexpr auto silent = MessageKey("role").bit() | MessageKey("provider_specific_fields").bit();
    return message.any_key(~silent, [&](MessageKey key) { return !message[key].is_empty(); });
}

} // namespace ra::chat
