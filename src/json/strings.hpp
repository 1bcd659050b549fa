#pragma once

// Text in its escaped form: what stands between the quotes of a valid JSON string.

#include "base/buffer.hpp"
#include "base/search.hpp"
#include "base/text.hpp"

#include <string>
#include <string_view>

namespace ra::json {

// The character that a leading escape spells. A surrogate pair is one, and half of a pair is
// U+FFFD.
Character read_escape(std::string_view escaped);

inline Character first_character(std::string_view escaped) {
    const auto lead = static_cast<unsigned char>(escaped.front());
    return lead == '\\'  ? read_escape(escaped)
           : lead < 0x80 ? Character{lead, 1}
                         : first_utf8(escaped);
}

// What stands before the first backslash. Escapes come too close together for memchr to pay.
inline std::string_view before_escape(std::string_view escaped) {
    return between(escaped.data(), std::find(escaped.data(), end_of(escaped), '\\'));
}

// At most this many characters from the start, with no escape cut in two.
std::string_view start_of(std::string_view escaped, std::size_t characters);

// These two append to `out`. They are quick on JSON inside JSON, where an escape comes every few
// bytes.
void append_unescaped(Buffer& out, std::string_view escaped);
void append_escaped(Buffer& out, std::string_view text);

// Hands `write` the text itself, piece by piece.
template <class Write> void unescape(std::string_view escaped, Write write) {
    while (!escaped.empty()) {
        const std::string_view plain = before_escape(escaped);
        write(plain);
        if (escaped.remove_prefix(plain.size()); !escaped.empty()) {
            const Character character = first_character(escaped);
            write(to_utf8(character.code));
            escaped.remove_prefix(character.size);
        }
    }
}
std::string unescaped(std::string_view escaped);
// Half of a surrogate pair counts as half of its character, so the pieces of a text add up.
std::size_t unescaped_size(std::string_view escaped);

// Bytes that are not UTF-8 become U+FFFD, so the result is always valid.
std::string escaped(std::string_view text);
std::string quoted(std::string_view text);

// The text must be a view into a padded buffer.
inline bool has_escape(std::string_view escaped) {
    for (std::size_t at = 0; at < escaped.size(); at += sizeof(Block)) {
        if (const unsigned found = lane_bits(load_block(&escaped[at]) == '\\'); found != 0) {
            return at + static_cast<std::size_t>(std::countr_zero(found)) < escaped.size();
        }
    }
    return false;
}

// Whether a view into padded text is `word`, however it is spelt.
[[gnu::always_inline]] inline bool spells(std::string_view escaped, std::string_view word) {
    if (escaped.size() <= word.size()) {
        return is_word(escaped, word);
    }
    return (escaped[0] == word[0] || escaped[0] == '\\') && escaped.size() <= 6 * word.size() &&
           has_escape(escaped) && unescaped(escaped) == word;
}

// Joins a surrogate pair whose halves come in two pieces of one text.
class PairJoiner {
public:
    // Puts a held half before the piece, and holds back a first half at its end.
    std::string_view join(std::string_view piece);
    std::string_view rest();

private:
    std::string half_;
    std::string joined_;
};

} // namespace ra::json
