#include "serve/turn_memory.hpp"

#include <cstring>

namespace ra::serve {
namespace {

// Agents wrap or extend the user's message for one request. Unlike find(), memmem() is linear.
bool one_holds_other(std::string_view left, std::string_view right) {
    const auto [shorter, longer] =
        left.size() < right.size() ? std::pair(left, right) : std::pair(right, left);
    return !shorter.empty() &&
           memmem(longer.data(), longer.size(), shorter.data(), shorter.size()) != nullptr;
}

} // namespace

std::size_t TurnMemory::Turn::size() const {
    constexpr std::size_t overhead = 256; // The nodes of the list and the index take about this.
    return overhead + entry->first.size() + question.size() + message.size();
}

void TurnMemory::remember(std::string key, std::string question, std::string message) {
    message.shrink_to_fit();
    const std::lock_guard lock(mutex_);
    for (auto [entry, end] = index_.equal_range(key); entry != end; ++entry) {
        if (entry->second->question == question) {
            forget(entry->second);
            break;
        }
    }
    turns_.push_front({{}, std::move(question), std::move(message)});
    turns_.front().entry = index_.emplace(std::move(key), turns_.begin());
    size_ += turns_.front().size();
    if (turns_.front().size() > capacity_) {
        forget(turns_.begin());
    }
    while (size_ > capacity_) {
        forget(std::prev(turns_.end()));
    }
}

std::optional<std::string> TurnMemory::recall(const std::string& key, std::string_view question) {
    const std::lock_guard lock(mutex_);
    auto best = turns_.end();
    for (auto [entry, end] = index_.equal_range(key); entry != end; ++entry) {
        if (entry->second->question == question) {
            best = entry->second;
            break;
        }
        best = one_holds_other(entry->second->question, question) ? entry->second : best;
    }
    if (best == turns_.end()) {
        return std::nullopt;
    }
    turns_.splice(turns_.begin(), turns_, best);
    return best->message;
}

void TurnMemory::forget(Turns::iterator turn) {
    size_ -= turn->size();
    index_.erase(turn->entry);
    turns_.erase(turn);
}

} // namespace ra::serve
