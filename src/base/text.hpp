#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace ra {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
inline constexpr char32_t replacement_character = 0xFFFD;

constexpr bool is_line_break(char32_t c) { return c == '\n' || c == '\r'; }
constexpr bool is_space(char32_t c) {
    return c <= ' ' && (c == ' ' || c == '\t' || is_line_break(c));
}
constexpr bool is_line_break(char c) { return is_line_break(static_cast<char32_t>(c)); }
constexpr bool is_space(char c) { return is_space(static_cast<char32_t>(c)); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_control(char32_t c) { return c < ' ' || (c >= 0x7F && c < 0xA0); }
// Besides control characters, the overrides of text direction can make a terminal show a lie.
constexpr bool steers_terminal(char32_t c) {
    return is_control(c) || (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}
constexpr bool is_utf8_tail(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c; }

constexpr std::string_view between(const char* begin, const char* end) {
    return {begin, static_cast<std::size_t>(end - begin)};
}
constexpr const char* end_of(std::string_view text) { return text.data() + text.size(); }
// An empty view, as the place of an insertion.
constexpr std::string_view point(const char* at) { return between(at, at); }
constexpr std::string_view start_point(std::string_view text) { return point(text.data()); }
constexpr std::string_view end_point(std::string_view text) { return point(end_of(text)); }
// As starts_with and ==, but sure to become a few instructions if `word` is a constant.
[[gnu::always_inline]] inline bool has_prefix(std::string_view text, std::string_view word) {
    return text.size() >= word.size() &&
           (word.empty() || std::memcmp(text.data(), word.data(), word.size()) == 0);
}
[[gnu::always_inline]] inline bool is_word(std::string_view text, std::string_view word) {
    return text.size() == word.size() && has_prefix(text, word);
}
constexpr bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

constexpr std::string_view trim_front(std::string_view text) {
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    return text;
}
constexpr std::string_view trim_back(std::string_view text) {
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}
constexpr std::string_view trim(std::string_view text) { return trim_back(trim_front(text)); }
constexpr std::string_view without_bom(std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

// The first LF or CR, or `end`.
const char* find_line_end(const char* at, const char* end);
// Takes one line and its LF, CRLF or CR off the front of `text`, and returns the line without them.
std::string_view pop_line(std::string_view& text);
std::uint64_t count_line_feeds(std::string_view text);
std::uint64_t count_line_ends(std::string_view text);

// Turns "a b c" into "a, b, c".
std::string with_commas(std::string_view words);
// Returns "did you mean 'WORD'? " for the one of these words that the text is a slip of, if any.
std::string did_you_mean(std::string_view text, std::string_view words);
std::string lowered(std::string_view text);
constexpr bool equal_ignoring_case(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, to_lower, to_lower);
}
std::optional<std::uint64_t> parse_count(std::string_view digits);

// A code point, and how many bytes spell it.
struct Character {
    char32_t code;
    std::size_t size;
};

// A byte that begins no valid sequence reads as U+FFFD.
Character first_utf8(std::string_view text);
std::string to_utf8(char32_t code);

// One line that is safe for a terminal: control characters become escapes, and "..." marks a cut.
std::string printable(std::string_view text, std::size_t limit = std::string_view::npos);

// Text that is safe for a terminal. Line feeds and tabs stay, carriage returns go, and all else
// that could steer it becomes a JSON escape, so that a JSON text keeps its meaning.
std::string for_terminal(std::string_view text);

// Gives line numbers to places in a text, asked for from front to back.
class LineCounter {
public:
    LineCounter(const char* start, std::uint64_t line) : at_(start), line_(line) {}
    std::uint64_t line_at(const char* place) {
        if (place > at_) {
            line_ += count_line_ends(between(at_, place));
            at_ = place;
        }
        return line_;
    }

private:
    const char* at_;
    std::uint64_t line_;
};

} // namespace ra
