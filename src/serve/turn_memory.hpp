#pragma once

#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace ra::serve {

// The replies that called tools, as the upstream sent them. Any thread may use it.
class TurnMemory {
public:
    explicit TurnMemory(std::size_t capacity = std::size_t{64} << 20) : capacity_(capacity) {}

    // `key` stands for the credentials and the calls, and `question` is the last user message.
    void remember(std::string key, std::string question, std::string message);
    std::optional<std::string> recall(const std::string& key, std::string_view question);

private:
    struct Turn;
    using Turns = std::list<Turn>;
    using Index = std::multimap<std::string, Turns::iterator>;
    struct Turn {
        Index::iterator entry;
        std::string question;
        std::string message;

        std::size_t size() const;
    };

    void forget(Turns::iterator turn);

    std::size_t capacity_;
    std::size_t size_ = 0;
    std::mutex mutex_;
    Turns turns_; // The most recently used comes first.
    Index index_; // Under one key, the latest reply comes last.
};

} // namespace ra::serve
