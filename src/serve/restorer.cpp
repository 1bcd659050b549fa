#include "serve/restorer.hpp"

#include "chat/parts.hpp"
#include "serve/credentials.hpp"
#include "json/canonical.hpp"
#include "json/editor.hpp"
#include "json/parser.hpp"

namespace ra::serve {
namespace {

using json::Value;

// All that a content says, in a string or in parts of any kind. It is escaped.
std::string text_of_content(Value content) {
    std::string text(content.string());
    for (const Value part : content.elements()) {
        for (const Value piece : chat::thinking_of(part)) {
            text += chat::text_of_piece(piece).string();
        }
        text += chat::text_of_part(part).string();
    }
    return text;
}

// Returns the reasoning that a content has in tags or in parts.
std::string reasoning_in(Value content, const chat::Tags& tags) {
    Buffer reasoning;
    Buffer answer;
    chat::TagReader reader;
    reader.feed(content.string(), tags.all(), false, {reasoning, answer});
    for (const Value part : content.elements()) {
        for (const Value piece : chat::thinking_of(part)) {
            reasoning.append(chat::text_of_piece(piece).string());
        }
        reader.feed(chat::text_of_part(part).string(), tags.all(), false, {reasoning, answer});
    }
    return std::string(reasoning.view());
}

// Clients parse the arguments and write them anew, and turn "" into {}.
std::string canonical_arguments(Value arguments) {
    if (!arguments.is_string()) {
        return arguments.is_empty() ? "{}" : json::canonical(arguments);
    }
    const json::OwnedDocument parsed(json::unescaped(arguments.string()));
    return parsed.root()           ? json::canonical(parsed.root())
           : parsed.text().empty() ? "{}"
                                   : std::string(parsed.text());
}

bool is_missing(Value member) {
    return member.is_empty() || (member.is_string() && chat::is_blank(member.string()));
}

// Gives an object a member that the upstream sent, unless it has a value of its own.
void put_back(Value sent, Value object, json::ObjectEditor& editor, Edits& edits) {
    if (!sent || sent.is_null()) {
        return;
    }
    if (const Value own = object[sent.key()]; !own) {
        editor.add_json({}, sent.key(), sent.raw());
    } else if (is_missing(own) && (!is_missing(sent) || own.is_null())) {
        edits.replace(own.raw(), sent.raw());
    }
}

} // namespace

Restorer::Restorer(TurnMemory& memory, const chat::Settings& settings, const net::RequestHead& head,
                   std::string_view body)
    : memory_(memory), settings_(settings), body_(body) {
    for (const std::string_view credential : credentials_of(head)) {
        owner_ += std::to_string(std::hash<std::string_view>()(credential)) + " ";
    }
    json::Document document;
    if (json::Parser().parse(trim(without_bom(body)), document)) {
        return;
    }
    Edits edits(body);
    for (const Value turn : document.root()["messages"].elements()) {
        if (turn["role"].is("user")) {
            question_ = json::unescaped(text_of_content(turn["content"]));
        } else if (turn["role"].is("assistant") && turn["tool_calls"].elements().has_children()) {
            const std::size_t before = edits.size();
            if (const std::optional<std::string> sent = memory_.recall(key_of(turn), question_)) {
                restore(turn, json::OwnedDocument(*sent).root(), edits);
            }
            restored_turns_ += edits.size() > before ? 1U : 0U;
        }
    }
    restored_ = restored_turns_ > 0 ? edits.applied(body) : "";
}

// Ids repeat, so a turn is known by all of its calls too.
std::string Restorer::key_of(Value message) const {
    std::string key = owner_;
    for (const Value call : message["tool_calls"]) {
        const Value tool = call["function"] ? call["function"] : call["custom"];
        key.append(json::quoted(json::unescaped(call["id"].string())))
            .append(json::quoted(json::unescaped(tool["name"].string())))
            .append(json::quoted(
                canonical_arguments(tool["arguments"] ? tool["arguments"] : tool["input"])));
    }
    return key;
}

void Restorer::restore(Value turn, Value sent, Edits& edits) const {
    const std::string own_content = text_of_content(turn["content"]);
    const bool content_is_as_sent = chat::is_copy(own_content, text_of_content(sent["content"]));
    const auto still_has = [&](std::string_view text) {
        Buffer storage;
        return !chat::is_blank(text) &&
               (chat::is_copy(text, content_is_as_sent
                                        ? reasoning_in(turn["content"], settings_.tags)
                                        : own_content) ||
                std::ranges::any_of(chat::source_fields, [&](const chat::SourceField& field) {
                    return chat::is_copy(text, field.text(turn[field.name], storage));
                }));
    };
    json::ObjectEditor editor;
    editor.start(turn, edits);
    for (const chat::SourceField& field : chat::source_fields) {
        // Details, blocks and signatures are more than their text, and always go back.
        if (field.text != chat::string_text || !still_has(sent[field.name].string())) {
            put_back(sent[field.name], turn, editor, edits);
        }
    }
    if (const std::string block = reasoning_in(sent["content"], settings_.tags);
        !chat::is_blank(block) && content_is_as_sent && !still_has(block)) {
        turn["content"] ? edits.replace(turn["content"].raw(), sent["content"].raw())
                        : editor.add_json({}, "content", sent["content"].raw());
    }
    put_back(sent["extra_content"], turn, editor, edits);
    // The keys were equal, so both sides have the same calls in the same order.
    auto sent_call = sent["tool_calls"].begin();
    for (const Value call : turn["tool_calls"]) {
        if (call.is_object()) {
            editor.start(call, edits);
            put_back((*sent_call)["extra_content"], call, editor, edits);
        }
        ++sent_call;
    }
}

// A step is seen before its bytes go out, so the client cannot come back too early. Some servers
// send more calls or a signature after a finish, and the whole is then remembered at the end.
void Restorer::on_delta(const chat::Delta& delta, const chat::Reply& reply) {
    choices_.resize(std::max(choices_.size(), delta.slot + 1));
    Choice& choice = choices_[delta.slot];
    if (delta.whole) {
        choice = {};
    }
    choice.message.add(delta);
    choice.calls_tools = choice.calls_tools || delta.message["tool_calls"].has_children();
    choice.has_news = choice.has_news || delta.message.object().has_children();
    if (delta.last && delta.message.object() && !std::exchange(choice.has_finished, true)) {
        remember(choice, reply);
    }
}

void Restorer::on_end(const chat::Reply& reply) {
    for (Choice& choice : choices_) {
        remember(choice, reply);
    }
    choices_.clear();
}

void Restorer::remember(Choice& choice, const chat::Reply& reply) {
    if (choice.calls_tools && std::exchange(choice.has_news, false) &&
        reply.verdict < chat::Verdict::incomplete) {
        std::string message = format::MergedMessage(choice.message).to_json();
        std::string key = key_of(json::OwnedDocument(message).root());
        memory_.remember(std::move(key), question_, std::move(message));
    }
}

} // namespace ra::serve
