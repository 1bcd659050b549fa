#include "chat/reply.hpp"

#include <fmt/format.h>

namespace ra::chat {

void Reply::reset() {
    kind = Kind::none;
    verdict = Verdict::ok;
    error.reset();
    for (std::string* const text : {&id, &model, &created, &usage, &last.id, &answer_start}) {
        text->clear();
    }
    choices.clear();
    owed.clear();
    slots_.clear();
    finished_choices_ = events = keep_alives = 0;
    answered = model_waits = false;
}

std::size_t Reply::slot_of(std::string_view index) {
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

std::size_t Reply::slot_of(const ChoiceFields& choice, std::size_t position) {
    const json::Value index = choice["index"];
    return index.is_number() || index.is_string() ? slot_of(index.raw())
                                                  : slot_of(std::to_string(position));
}

void Reply::finish(std::size_t slot, std::string_view reason) {
    finished_choices_ += choices[slot].finish.empty() ? 1U : 0U;
    choices[slot].finish = reason;
}

std::string
Reply::chunk_of(const std::vector<std::pair<std::size_t, std::string>>& messages) const {
    if (kind == Kind::ollama_stream) {
        return fmt::format(R"({{"model":"{}","message":{},"done":false}})", model,
                           messages.front().second);
    }
    std::string list;
    for (const auto& [slot, message] : messages) {
        list += fmt::format(R"({}{{"index":{},"delta":{},"finish_reason":null}})",
                            list.empty() ? "" : ",", choices[slot].index, message);
    }
    return fmt::format(
        R"({{"id":"{}","object":"chat.completion.chunk","created":{},"model":"{}","choices":[{}]}})",
        id, created.empty() ? "0" : created, model, list);
}

} // namespace ra::chat
