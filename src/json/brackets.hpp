#pragma once

#include "json/document.hpp"

#include <bitset>
#include <string_view>

namespace ra::json {

// Follows brackets and strings through text that comes in pieces, to find where a value closes.
// It is no validator: it notices only the damage that would make it wait for ever.
class BracketMatcher {
public:
    enum class Damage : std::uint8_t { none, open_string, misplaced, depth };

    // Reads part of a line, up to the end of a top-level value. Returns how much that was.
    std::size_t feed(std::string_view text);
    void feed_all(std::string_view text);
    void end_line();

    bool open() const { return depth_ > 0; }
    Damage damage() const { return damage_; }

private:
    void enter(char bracket);

    std::bitset<max_depth> in_array_;
    std::size_t depth_ = 0;
    char last_ = '\0'; // This is the last byte outside strings and whitespace.
    bool in_string_ = false;
    bool escaping_ = false;
    Damage damage_ = Damage::none;
};

// Whether the text stops inside an object or array.
bool is_unfinished(std::string_view text);

} // namespace ra::json
