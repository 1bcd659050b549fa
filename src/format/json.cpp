#include "format/json.hpp"

#include "json/parser.hpp"

#include <algorithm>
#include <numeric>

namespace ra::format {
namespace {

using json::Value;
using Kind = chat::Reply::Kind;

chat::Settings for_assembled(chat::Settings settings) {
    settings.read_only = false;
    settings.max_size = json::max_text_size;
    return settings;
}

} // namespace

Json::Json(const chat::Settings& settings, Output& output)
    : settings_(for_assembled(settings)), filter_(settings_, {.memo = false}), output_(output) {}

void Json::on_body(const chat::Body& body, const chat::Reply& reply) {
    if (reply.kind == Kind::request && body.outline().has_message) {
        return; // it is a response too, and is written as that
    }
    if (reply.kind == Kind::request ||
        (reply.kind == Kind::body && body.outline().has_choices_array)) {
        whole_ = json::minified(body.object().raw());
        return;
    }
    usage_.note(body, reply);
    if (body.is_ollama() && body[chat::BodyKey::model]) {
        members_.set("model", body[chat::BodyKey::model]);
    }
    if (body.outline().has_choices_array) {
        Value::Iterator choices(body.last(chat::BodyKey::choices));
        merge_members(body.object().begin(), choices,
                      between(body.object().begins_at(), (*choices).begins_at()), before_choices_);
        if (++choices != body.object().end()) {
            merge_members(choices, body.object().end(),
                          between((*choices).member_begins_at(), end_of(body.object().raw())),
                          after_choices_);
        }
    }
}

// Chunks mostly repeat these members to the letter, and then there is nothing to merge.
void Json::merge_members(Value::Iterator member, Value::Iterator end, std::string_view text,
                         std::string& last_text) {
    if (text == last_text) {
        return;
    }
    last_text = text;
    for (; member != end; ++member) {
        const std::string_view key = (*member).key();
        if (!is_word(key, "choices") && !is_word(key, "usage") && !is_word(key, "error") &&
            !is_word(key, "obfuscation")) {
            members_.set(key, *member);
        }
    }
}

void Json::on_choice(Value choice, std::size_t slot) {
    for (const Value member : whole_.empty() ? choice : Value()) {
        if (member.is_empty()) {
            continue;
        }
        const std::string_view key = member.key();
        if (is_word(key, "index") || is_word(key, "delta") || is_word(key, "message") ||
            is_word(key, "finish_reason") || is_word(key, "text")) {
            continue;
        }
        Merged& members = choice_at(slot).members;
        if (is_word(key, "logprobs") && member.is_object()) {
            for (const Value list : member) {
                members.child(key).add(list);
            }
        } else {
            is_word(key, "token_ids") ? members.add(key, member) : members.set(key, member);
        }
    }
}

void Json::on_delta(const chat::Delta& delta, const chat::Reply& reply, std::size_t slot) {
    if (!whole_.empty() || reply.kind == Kind::request) {
        return;
    }
    MergedMessage& message = choice_at(slot).message;
    if (delta.whole) {
        message = {};
    }
    message.add(delta);
}

void Json::on_end(const chat::Reply& reply) {
    if (reply.kind == Kind::none || (reply.kind == Kind::request && whole_.empty())) {
        return;
    }
    std::string line = whole_.empty() ? assemble(reply) : std::exchange(whole_, {});
    line += '\n';
    if (!settings_.change_anything()) {
        output_.write(line);
        return;
    }
    filter_.start();
    filter_.take(line);
    filter_.give(&output_);
}

Json::Choice& Json::choice_at(std::size_t slot) {
    if (slot >= choices_.size()) {
        choices_.resize(slot + 1);
    }
    return choices_[slot];
}

std::string Json::assemble(const chat::Reply& reply) {
    std::vector<std::size_t> slots(reply.choices.size());
    std::iota(slots.begin(), slots.end(), 0);
    std::ranges::sort(slots, {}, [&](std::size_t slot) {
        const std::string_view index = reply.choices[slot].index;
        return std::pair(index.size(), index);
    });
    std::string list;
    for (const std::size_t slot : slots) {
        const chat::Choice& state = reply.choices[slot];
        Choice& choice = choice_at(slot);
        const std::string rest = choice.members.json();
        add_element(list, R"({"index":)" + state.index + R"(,"message":)");
        list.append(choice.message.to_json())
            .append(R"(,"finish_reason":)")
            .append(state.finish.empty() ? "null" : '"' + state.finish + '"')
            .append(rest == "{}" ? "" : ",")
            .append(rest, 1);
    }
    members_.put_json("object", R"("chat.completion")");
    members_.put_json("choices", "[" + list + "]");
    if (usage_.known()) {
        members_.put_json("usage", usage_.json());
    }
    if (reply.error) {
        members_.put_json("error", reply.error->json);
    }
    choices_.clear();
    before_choices_.clear();
    after_choices_.clear();
    usage_.clear();
    return std::exchange(members_, {}).json();
}

} // namespace ra::format
