#pragma once

#include "chat/outline.hpp"
#include "json/shape.hpp"
#include "json/walk.hpp"

#include <array>
#include <cstdint>

namespace ra::chat {

// Turns a JSON text into a Body: from a remembered shape if one fits, and else by the walk.
class Scanner {
public:
    explicit Scanner(bool memo = true);
    Scanner(const Scanner&) = delete;
    Scanner& operator=(const Scanner&) = delete;

    // The text is padded and has no whitespace around it.
    json::Flaw scan(std::string_view text) {
        return recent_[0]->shape.adopt(text) ? hit() : scan_other(text);
    }

    // The last valid text. It lasts until the next scan.
    Body body() const { return {recent_[0]->shape.document.root(), recent_[0]->outline}; }

    std::uint64_t hits() const { return hits_; }

private:
    struct Entry {
        json::Shape shape;
        Outline outline;
    };
    static constexpr std::size_t capacity = 8;

    json::Flaw hit() {
        ++hits_;
        misses_in_a_row_ = 0;
        return {};
    }
    json::Flaw scan_other(std::string_view text);
    void promote(std::size_t rank);

    json::Walker walker_;
    std::array<Entry, capacity> entries_;
    std::array<Entry*, capacity> recent_{}; // the most recently used first
    std::uint64_t hits_ = 0;
    std::uint64_t misses_in_a_row_ = 0;
    bool memo_;
};

} // namespace ra::chat
