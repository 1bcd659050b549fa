#include "format/json.hpp"

#include <algorithm>
#include <numeric>

namespace ra::format {
namespace {

using json::Value;
using ReplyKind = chat::Reply::Kind;

chat::Settings for_assembled(chat::Settings settings) {
    settings.read_only = false;
    return settings;
}

void merge_choice(Value choice, Merged& members) {
    for (const Value member : choice) {
        const std::string_view key = member.is_empty() ? "index" : member.key();
        if (is_word(key, "index") || is_word(key, "delta") || is_word(key, "message") ||
            is_word(key, "finish_reason") || is_word(key, "text")) {
            continue;
        }
        if (is_word(key, "logprobs") && member.is_object()) {
            for (const Value list : member) {
                members.child(key).add(list);
            }
        } else {
            is_word(key, "token_ids") ? members.add(key, member) : members.set(key, member);
        }
    }
}

} // namespace

Json::Json(const Context& context)
    : settings_(for_assembled(context.settings)),
      wire_({settings_, context.output, context.screen, {}}) {}

std::string_view Json::on_step(const chat::Step& step, Edits& /*edits*/) {
    const chat::Reply& reply = *step.reply;
    if (reply.kind == ReplyKind::request || (reply.kind == ReplyKind::body && step.choices)) {
        // A record that is both a request and a response is written once, as the response.
        if (reply.kind == ReplyKind::body || !step.choices) {
            write(json::minified(step.body.raw()));
        }
        return {};
    }
    if (step.choices) {
        Value::Iterator choices(step.choices);
        merge_members(step.body.begin(), choices,
                      between(step.body.begins_at(), step.choices.begins_at()), before_choices_);
        if (++choices != step.body.end()) {
            merge_members(choices, step.body.end(),
                          between((*choices).member_begins_at(), end_of(step.body.raw())),
                          after_choices_);
        }
    }
    for (const chat::Delta& delta : step.deltas) {
        on_delta(delta, reply);
    }
    if (step.ends && reply.kind != ReplyKind::none) {
        write(assemble(reply));
    }
    return {};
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

void Json::on_delta(const chat::Delta& delta, const chat::Reply& reply) {
    if (delta.slot >= choices_.size()) {
        choices_.resize(reply.choices.size());
    }
    Choice& choice = choices_[delta.slot];
    merge_choice(delta.choice, choice.members);
    if (delta.whole) {
        choice.message = {};
    }
    choice.message.add(delta);
}

std::string Json::assemble(const chat::Reply& reply) {
    std::vector<std::size_t> slots(reply.choices.size());
    std::iota(slots.begin(), slots.end(), 0);
    std::ranges::sort(slots, {}, [&](std::size_t slot) {
        const std::string_view index = reply.choices[slot].index;
        return std::pair(index.size(), index);
    });
    choices_.resize(slots.size());
    std::string list;
    for (const std::size_t slot : slots) {
        const chat::Choice& state = reply.choices[slot];
        const std::string rest = choices_[slot].members.json();
        add_element(list, R"({"index":)" + state.index + R"(,"message":)");
        list.append(choices_[slot].message.to_json())
            .append(R"(,"finish_reason":)")
            .append(state.finish.empty() ? "null" : '"' + state.finish + '"')
            .append(rest == "{}" ? "" : ",")
            .append(rest, 1);
    }
    if (before_choices_.empty() && !slots.empty() && !reply.model.empty()) {
        members_.append("model", reply.model); // No chunk had an envelope to merge.
    }
    members_.put_json("object", R"("chat.completion")");
    members_.put_json("choices", "[" + list + "]");
    if (!reply.usage.empty()) {
        members_.put_json("usage", reply.usage);
    }
    if (reply.error) {
        members_.put_json("error", reply.error->json);
    }
    choices_.clear();
    before_choices_.clear();
    after_choices_.clear();
    return std::exchange(members_, {}).json();
}

void Json::write(std::string_view body) {
    Buffer line(body);
    line.append("\n");
    Edits edits(line.view());
    if (settings_.has_mode() && !parser_.parse(line.view().substr(0, body.size()), document_)) {
        chat::Diagnostics reported_before;
        replies_.restart();
        replies_.clear_steps();
        replies_.on_document({document_.root()}, framing::Framing::alone, {reported_before, 1});
        for (const chat::Step& step : replies_.steps()) {
            wire_.on_step(step, edits);
        }
    }
    wire_.on_bytes(line.view(), edits);
}

} // namespace ra::format
