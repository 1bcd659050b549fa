#include "format/merged_message.hpp"

#include "chat/parts.hpp"

namespace ra::format {

using chat::MessageKey;
using json::Value;

MergedMessage::MergedMessage() {
    members_.append("role", "assistant");
    members_.put_json("content", "null");
}

void MergedMessage::add(const chat::Delta& delta) {
    for (const Value member : delta.message.object()) {
        if (member.is_empty()) {
            continue;
        }
        const std::string_view key = member.key();
        add_member(json::has_escape(key) ? json::escaped(json::unescaped(key)) : key, member);
    }
    // Each spelling gets all of the text, since a stream may change from one to the other.
    for (std::size_t key = 0; key < spellings_.size(); ++key) {
        Spelling& spelling = spellings_[key];
        const Value field = delta.message[MessageKey(key)];
        const bool has_text = !field.string().empty();
        spelling.seen = spelling.seen || field.is_string();
        spelling.had_text = spelling.had_text || has_text;
        spelling.text += has_text ? field.string() : delta.field;
        if (!field.is_string() && !field.is_empty()) {
            spelling.add_other(field);
        }
    }
    add_content(delta.message["content"]);
    if (delta.message["tool_calls"].has_children()) {
        tool_calls_.add(delta);
    }
}

void MergedMessage::Spelling::add_other(Value value) {
    const std::string_view raw = value.raw();
    is_list = value.is_array() || !others.empty();
    add_element(others, value.is_array() ? raw.substr(1, raw.size() - 2) : raw);
}

// A single value stays what it was. Several, or one beside text, can only be kept in an array.
std::string MergedMessage::Spelling::others_json() const {
    return is_list || had_text ? "[" + others + (had_text ? ",\"" + text + "\"]" : "]") : others;
}

void MergedMessage::add_member(std::string_view key, Value member) {
    // `index`, `token_id` and `channel` describe one chunk, and strict servers refuse them in
    // history.
    if (is_word(key, "content") || is_word(key, "reasoning") || is_word(key, "reasoning_content") ||
        is_word(key, "tool_calls") || is_word(key, "index") || is_word(key, "token_id") ||
        is_word(key, "channel")) {
        return;
    }
    if (is_word(key, "reasoning_details") && member.is_array()) {
        details_.add(member);
    } else if (is_word(key, "thinking_blocks") && member.is_array()) {
        thinking_blocks_.add(member);
    } else if (is_word(key, "provider_specific_fields") && member.is_object()) {
        add_provider_fields(member);
    } else if (is_word(key, "function_call")) {
        merge_function(members_.child(key), member);
    } else if (is_word(key, "audio") && member.is_object()) {
        for (const Value piece : member) {
            is_word(piece.key(), "id") ? members_.child(key).set(piece)
                                       : members_.child(key).add(piece);
        }
    } else if (is_word(key, "refusal") || member.is_array() ||
               std::ranges::any_of(chat::source_fields, [&](const chat::SourceField& field) {
                   return field.name == key && field.text == chat::string_text;
               })) {
        members_.add(key, member);
    } else {
        members_.set(key, member);
    }
}

void MergedMessage::add_content(Value content) {
    if (content.is_object() && content.has_children()) {
        parts_.push_back({Part::Kind::other, std::string(content.raw())});
    }
    add_part(Part::Kind::text, content.is_number() ? content.raw() : content.string());
    for (const Value part : content.elements()) {
        if (chat::is_plain_text_part(part)) {
            add_part(Part::Kind::text, chat::text_of_part(part).string());
        } else if (chat::is_plain_thinking_part(part)) {
            for (const Value piece : part["thinking"]) {
                add_part(Part::Kind::thinking, chat::text_of_part(piece).string());
            }
        } else {
            parts_.push_back({Part::Kind::other, std::string(part.raw())});
        }
    }
}

void MergedMessage::add_part(Part::Kind kind, std::string_view text) {
    if (text.empty()) {
        return;
    }
    if (parts_.empty() || parts_.back().kind != kind) {
        parts_.push_back({kind, {}});
    }
    parts_.back().text += text;
}

// An entry continues the one before, unless it is of another kind or block, or encrypted.
void MergedMessage::Blocks::add(Value list) {
    for (const Value entry : list) {
        const auto differs = [&](std::string_view key) {
            const std::string_view known = entries.back().text_of(key);
            return !entry[key].string().empty() && !known.empty() && entry[key].string() != known;
        };
        const auto follows_signature = [&](std::string_view key) {
            return !entry[key].is_empty() && !entries.back().text_of("signature").empty() &&
                   !entries.back().text_of(key).empty() && entry["signature"].is_empty();
        };
        if (!entry.is_object()) {
            continue;
        }
        const std::string_view index = entry["index"].bare();
        if (entries.empty() || entry["data"] || differs("type") || differs("id") ||
            differs("signature") ||
            (!index.empty() && !last_index.empty() && index != last_index) ||
            follows_signature("text") || follows_signature("thinking")) {
            entries.emplace_back();
        }
        last_index = index;
        for (const Value member : entry) {
            const bool is_text =
                member.has_key("text") || member.has_key("summary") || member.has_key("thinking");
            is_text ? entries.back().add(member) : entries.back().set(member);
        }
    }
}

void MergedMessage::add_provider_fields(Value fields) {
    Merged& merged = members_.child("provider_specific_fields");
    for (const Value member : fields) {
        if (member.has_key("thinking_blocks") && member.is_array()) {
            provider_blocks_.add(member);
        } else {
            member.key().starts_with("reasoning") ? merged.add(member) : merged.set(member);
        }
    }
}

void MergedMessage::put_content() {
    if (parts_.size() == 1 && parts_.front().kind == Part::Kind::text) {
        members_.append("content", parts_.front().text);
        return;
    }
    std::string list;
    for (const auto& [kind, text] : parts_) {
        add_element(list, kind == Part::Kind::other      ? text
                          : kind == Part::Kind::thinking ? chat::thinking_part(text)
                                                         : chat::text_part(text));
    }
    if (!list.empty()) {
        members_.put_json("content", "[" + list + "]");
    }
}

std::string MergedMessage::to_json() {
    put_content();
    for (std::size_t key = 0; key < spellings_.size(); ++key) {
        const std::string_view name = MessageKey(key).name();
        if (const Spelling& spelling = spellings_[key]; !spelling.others.empty()) {
            members_.put_json(name, spelling.others_json());
        } else if (spelling.seen) {
            members_.append(name, spelling.had_text ? spelling.text : "");
        }
    }
    const auto put_list = [](Merged& object, std::string_view key,
                             const std::vector<Merged>& entries) {
        std::string list;
        for (const Merged& entry : entries) {
            add_element(list, entry.json());
        }
        if (!list.empty()) {
            object.put_json(key, "[" + list + "]");
        }
    };
    put_list(members_, "reasoning_details", details_.entries);
    put_list(members_, "thinking_blocks", thinking_blocks_.entries);
    if (!provider_blocks_.entries.empty()) {
        put_list(members_.child("provider_specific_fields"), "thinking_blocks",
                 provider_blocks_.entries);
    }
    put_list(members_, "tool_calls", tool_calls_.take());
    return members_.json();
}

} // namespace ra::format
