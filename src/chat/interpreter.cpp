#include "chat/interpreter.hpp"

#include "chat/parts.hpp"

#include <algorithm>

namespace ra::chat {
namespace {

using json::Value;

Value elements_of(Value list) { return list.is_array() ? list : Value(); }

std::size_t number_of(Source source) { return static_cast<std::size_t>(source); }

// In a stream, two pieces of text follow each other with nothing between them.
std::string_view concatenate(std::string_view first, std::string_view second,
                             std::string& storage) {
    return first.empty() ? second : storage = std::string(first).append(second);
}

} // namespace

void Interpreter::read(Delta& delta, ExtractState& state, const Extraction& extraction) {
    read_fields(delta, state, extraction);
    const Value content = delta.message[MessageKey::content];
    delta.answer = content.is_number() ? content.raw() : content.string();
    const bool seeks_tags = !extraction.tags.empty() && !state.tags.answering();
    if (content.is_array() || (seeks_tags && (!delta.answer.empty() || delta.last))) {
        read_content(delta, state, extraction);
    }
}

[[gnu::noinline]] std::string_view Interpreter::field_text(const Message& message, Source source) {
    const Value field = message[key_of(source)];
    if (source != Source::reasoning_details) {
        return field.string();
    }
    details_.clear();
    for (const Value entry : elements_of(field)) {
        if (!entry["type"].string().ends_with("encrypted")) {
            const std::string_view text = entry["text"].string();
            details_.append(text.empty() ? entry["summary"].string() : text);
        }
    }
    return details_.view();
}

[[gnu::always_inline]] inline void Interpreter::read_fields(Delta& delta, ExtractState& state,
                                                            const Extraction& extraction) {
    const std::string_view first = delta.message[MessageKey::reasoning].string();
    const std::string_view second = delta.message[MessageKey::reasoning_content].string();
    if (!first.empty() || !second.empty()) {
        delta.field = first.empty() ? second : first;
        if (!first.empty() && !second.empty()) {
            const bool merges = extraction.merges_up_to > Source::reasoning;
            delta.field = merges || is_copy(first, second) ? join(first, second, fields_) : first;
        }
        delta.source =
            delta.field.data() == second.data() ? Source::reasoning_content : Source::reasoning;
    }
    const bool tracks = !delta.whole && extraction.parts;
    delta.reasoning = tracks ? state.transcript.add(0, delta.field) : delta.field;
    for (const Source source :
         {Source::reasoning_text, Source::thinking, Source::reasoning_details}) {
        if (delta.message.last(key_of(source))) {
            read_further_field(delta, state, extraction, source);
        }
    }
    delta.merged = delta.reasoning.size() != delta.field.size();
    state.source_field = std::min(state.source_field, delta.source);
}

[[gnu::noinline]] void Interpreter::read_further_field(Delta& delta, ExtractState& state,
                                                       const Extraction& extraction,
                                                       Source source) {
    const bool merges = source <= extraction.merges_up_to;
    const bool is_first =
        delta.whole ? is_blank(delta.field) : delta.field.empty() && source <= state.source_field;
    const std::string_view text = merges || is_first ? field_text(delta.message, source) : "";
    if (text.empty()) {
        return;
    }
    if (delta.whole) {
        delta.reasoning = delta.field = join(delta.field, text, fields_);
    } else if (text == delta.field) {
        state.transcript.catch_up(number_of(source));
        return;
    } else {
        const std::string_view added =
            extraction.parts ? state.transcript.add(merges ? number_of(source) : 0, text) : text;
        delta.reasoning = concatenate(delta.reasoning, added, merged_);
        delta.field = delta.field.empty() ? text : delta.field;
    }
    delta.source = delta.field.data() == text.data() ? source : delta.source;
}

[[gnu::noinline]] void Interpreter::read_content(Delta& delta, ExtractState& state,
                                                 const Extraction& extraction) {
    const bool starts_open =
        extraction.starts_open && state.source_field == Source::none && !state.had_thinking_part;
    reasoning_.clear();
    answer_.clear();
    if (delta.message[MessageKey::content].is_array()) {
        read_parts(delta, state, extraction, starts_open);
        return;
    }
    state.tags.feed(delta.answer, extraction.tags, starts_open, {reasoning_, answer_});
    if (delta.last) {
        state.tags.release(starts_open, {reasoning_, answer_});
    }
    if (answer_.view() != delta.answer) {
        delta.answer = answer_.view();
        delta.content = Delta::Content::answer;
    }
    add_lifted(delta, state, Source::tags);
}

void Interpreter::read_parts(Delta& delta, ExtractState& state, const Extraction& extraction,
                             bool starts_open) {
    auto& [removed, new_texts, answer_has_no_part] = part_changes_;
    removed.clear();
    new_texts.clear();
    kept_.clear();
    const Value content = delta.message[MessageKey::content];
    const TagReader::Split split{reasoning_, answer_};
    bool has_thinking = false;
    bool only_plain_text = true;
    for (const Value part : content) {
        if (is_thinking_part(part)) {
            has_thinking = state.had_thinking_part = true;
            starts_open = false;
            only_plain_text = read_thinking_part(part, extraction.parts) && only_plain_text;
        } else if (const Value text = text_of_part(part)) {
            const std::size_t offset = answer_.size();
            if (extraction.tags.empty()) {
                answer_.append(text.string());
            } else {
                state.tags.feed(text.string(), extraction.tags, starts_open, split);
            }
            new_texts.push_back({text, offset, answer_.size() - offset});
            only_plain_text = only_plain_text && is_plain_text_part(part);
        } else {
            only_plain_text = false;
        }
    }
    if (delta.last) {
        state.tags.release(starts_open, split);
    }
    answer_has_no_part = new_texts.empty() && !answer_.empty();
    if (delta.whole && !state.tags.saw_block()) {
        new_texts.clear(); // whitespace may have been held from one part to the next, for nothing
    } else if (!new_texts.empty()) {
        new_texts.back().length = answer_.size() - new_texts.back().offset;
    }

    delta.answer = answer_.view();
    delta.keeps_thinking_part = has_thinking && !extraction.parts;
    delta.kept = kept_.view();
    delta.part_changes = &part_changes_;
    const bool lifted = !removed.empty() || (delta.whole && state.tags.saw_block());
    if (only_plain_text && (lifted || extraction.flattens)) {
        delta.content = Delta::Content::answer;
    } else if (extraction.parts || !extraction.tags.empty()) {
        delta.content = Delta::Content::changed_parts;
    }
    add_lifted(delta, state, has_thinking && extraction.parts ? Source::parts : Source::tags);
}

// Returns whether all of the part goes. What is not text, such as a reference, stays in it.
bool Interpreter::read_thinking_part(Value part, bool lift) {
    std::vector<Value>& removed = part_changes_.removed;
    const std::size_t removed_before = removed.size();
    bool only_text = true;
    for (const Value piece : part["thinking"]) {
        const Value text = text_of_part(piece);
        (lift ? reasoning_ : kept_).append(text.string());
        only_text = only_text && text;
        if (text && lift) {
            removed.push_back(piece);
        }
    }
    if (only_text && lift) {
        removed.resize(removed_before);
        removed.push_back(part);
    }
    return only_text && lift;
}

// A block is always reasoning. Only what repeats a field is left out.
void Interpreter::add_lifted(Delta& delta, ExtractState& state, Source source) {
    if (reasoning_.empty()) {
        return;
    }
    const std::string_view before = delta.reasoning;
    if (delta.whole) {
        delta.reasoning = join(before, reasoning_.view(), merged_);
    } else if (const std::string_view added =
                   state.transcript.add(number_of(Source::tags), reasoning_.view());
               !added.empty()) {
        delta.reasoning = concatenate(before, added, merged_);
    }
    delta.lifted = true;
    if (delta.reasoning.data() != before.data()) {
        delta.merged = true;
        delta.source = before.empty() ? source : delta.source;
    }
}

[[gnu::noinline]] bool says_anything(const Message& message) {
    using enum MessageKey;
    return std::ranges::any_of(std::array{content, reasoning, reasoning_content, reasoning_text,
                                          thinking, reasoning_details, refusal, tool_calls,
                                          function_call},
                               [&](MessageKey key) { return !message[key].is_empty(); });
}

} // namespace ra::chat
