#include "chat/reply.hpp"

#include <fmt/format.h>

namespace ra::chat {

void Reply::reset() {
    kind = Kind::none;
    verdict = Verdict::ok;
    error.reset();
    id.clear();
    model.clear();
    created.clear();
    last.id.clear();
    choices.clear();
    pending.clear();
    finished_choices = 0;
    events = 0;
    keep_alives = 0;
    answered = false;
    slots_.clear();
}

std::size_t Reply::slot_of(const json::Fields<ChoiceKey>& choice, std::size_t position) {
    const json::Value index = choice[ChoiceKey::index];
    if (index.is_number() || index.is_string()) [[likely]] {
        return slot_of(index.raw(), position);
    }
    return slot_of(std::to_string(position), position);
}

// Some streams change their id as they go, so the one to compare the next reply with is the last.
void Reply::finish(std::size_t slot, std::string_view reason, std::string_view chunk_id) {
    finished_choices += choices[slot].finish.empty() ? 1U : 0U;
    choices[slot].finish = reason;
    if (!chunk_id.empty()) {
        id = chunk_id;
    }
}

[[gnu::noinline]] void Reply::note_pending(std::size_t slot) {
    if (choices[slot].pending()) {
        pending.insert(slot);
    } else {
        pending.erase(slot);
    }
}

[[gnu::noinline]] std::string Reply::empty_chunk(std::span<const std::size_t> slots) const {
    std::string deltas;
    for (const std::size_t slot : slots) {
        deltas += fmt::format(R"({}{{"index":{},"delta":{{}},"finish_reason":null}})",
                              deltas.empty() ? "" : ",", choices[slot].index);
    }
    if (kind == Kind::ollama_stream) {
        return fmt::format(
            R"({{"model":"{}","message":{{"role":"assistant","content":""}},"done":false}})",
            model);
    }
    return fmt::format(
        R"({{"id":"{}","object":"chat.completion.chunk","created":{},"model":"{}","choices":[{}]}})",
        id, created.empty() ? "0" : created, model, deltas);
}

std::size_t Reply::find_or_add(std::string_view index) {
    if (!choices.empty()) {
        if (choices.front().index == index) {
            return 0;
        }
        if (const auto found = slots_.find(index); found != slots_.end()) {
            return found->second;
        }
        slots_.emplace(index, choices.size());
    }
    choices.emplace_back().index = index;
    return choices.size() - 1;
}

} // namespace ra::chat
