#include "format/wire.hpp"

#include "json/parser.hpp"

namespace ra::format {

[[gnu::flatten]] std::string_view Wire::on_step(const chat::Step& step, Edits& edits) {
    if (step.flushes) {
        make_chunk(step);
    }
    for (const chat::Delta& delta : step.deltas) {
        if (delta.message.object() && !delta.blocked) {
            rewrite(delta, step.reply->rule, edits);
        }
    }
    if (step.ends) {
        states_.clear();
    }
    return step.flushes ? chunk_ : std::string_view();
}

void Wire::rewrite(const chat::Delta& delta, const chat::Rule& rule, Edits& edits) {
    const bool inlines = rule.mode == chat::Mode::tags && !delta.whole;
    if (inlines && delta.slot >= states_.size()) {
        states_.resize(delta.slot + 1);
    }
    rewriter_.rewrite(delta, rule, inlines ? &states_[delta.slot] : nullptr, edits);
}

// What the choices are still owed is written into empty messages, as it would be into any others.
[[gnu::noinline]] void Wire::make_chunk(const chat::Step& step) {
    const Buffer empty(step.reply->empty_message());
    json::Document document;
    json::Parser().parse(empty.view(), document);
    const json::FieldIndex<chat::message_keys> index(document.root());
    std::vector<std::pair<std::size_t, std::string>> messages;
    for (chat::Delta delta : step.deltas) {
        delta.message = {document.root(), index};
        Edits edits(empty.view());
        rewrite(delta, step.reply->rule, edits);
        if (!edits.empty()) {
            messages.emplace_back(delta.slot, edits.applied(empty.view()));
        }
    }
    chunk_ = messages.empty() ? "" : step.reply->chunk_of(messages);
}

[[gnu::flatten]] void Wire::on_bytes(std::string_view bytes, const Edits& edits) {
    edits.apply(bytes, [&](std::string_view piece) { output_.write(piece); });
}

} // namespace ra::format
