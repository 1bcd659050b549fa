#pragma once

#include "chat/outline.hpp"
#include "json/parser.hpp"
#include "json/shape.hpp"

#include <array>
#include <cstdint>
#include <unordered_map>

namespace ra::chat {

// Turns a JSON text into a Body: from a remembered shape if one fits, and else by the walk. It
// tries the last text's shape, and then those that have followed that shape before.
class CachingParser {
public:
    explicit CachingParser(bool memo = true) : memo_(memo) {}
    CachingParser(const CachingParser&) = delete;
    CachingParser& operator=(const CachingParser&) = delete;

    // The text is padded and has no whitespace around it.
    json::ParseError scan(std::string_view text) {
        return match(text, true) ? json::ParseError() : walk(text);
    }

    // Scans the value on one line with which a padded text starts, if the memo knows its shape, and
    // returns it. That spares the search for the line's end.
    std::string_view recognize(std::string_view text) {
        return match(text, false) && !current_->has_lines ? current_->shape.document.text
                                                          : std::string_view();
    }

    // The last valid text. It lasts until the next scan.
    Body body() const { return {current_->shape.document.root(), current_->outline, envelope_}; }

    std::uint64_t hits() const { return hits_; }

private:
    struct Entry {
        json::Shape shape;
        Outline outline;
        std::array<Entry*, 3> successors{}; // the most recent first
        bool has_lines = false;
    };

    bool match(std::string_view text, bool whole) {
        if (!current_->shape.match(text, whole) && !adopt_successor(text, whole)) {
            return false;
        }
        ++hits_;
        envelope_ += std::exchange(current_->shape.watched_changed, false) ? 1U : 0U;
        return true;
    }
    bool adopt_successor(std::string_view text, bool whole);
    json::ParseError walk(std::string_view text);
    bool worth_learning(std::string_view text);
    void learn();
    void move_to(Entry& entry);

    json::Parser parser_;
    Entry walked_; // remembers nothing, so large texts share one set of nodes
    std::unordered_map<std::uint64_t, Entry> entries_; // by a hash of their shape
    std::size_t bytes_kept_ = 0;
    Entry* current_ = &walked_;
    std::uint64_t envelope_ = 0;
    std::uint64_t hits_ = 0;
    std::uint64_t hits_counted_ = 0;
    std::int64_t net_misses_ = 0; // by how much misses have outweighed hits of late
    std::uint64_t misses_ = 0;
    bool memo_;
};

} // namespace ra::chat
