#include "json/strings.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <utility>

namespace ra::json {
namespace {

constexpr std::size_t unicode_escape_size = 6;
constexpr std::string_view short_escapes = "\"n\\tbfr";
constexpr std::string_view short_escaped = "\"\n\\\t\b\f\r";

char translate(char c, std::string_view from, std::string_view to, char otherwise) {
    const auto* const found = std::ranges::find(from, c);
    return found != from.end() ? to[static_cast<std::size_t>(found - from.begin())] : otherwise;
}

// Returns the UTF-16 unit of a leading \uXXXX, or 0 if there is none.
char32_t leading_unit(std::string_view escaped) {
    std::uint16_t unit = 0;
    if (escaped.size() >= unicode_escape_size && escaped.starts_with("\\u")) {
        std::from_chars(escaped.data() + 2, escaped.data() + unicode_escape_size, unit, 16);
    }
    return unit;
}

bool is_first_half(char32_t unit) { return (unit & 0xFC00) == 0xD800; }
bool is_second_half(char32_t unit) { return (unit & 0xFC00) == 0xDC00; }

bool ends_in_first_half(std::string_view escaped) {
    if (escaped.size() < unicode_escape_size) {
        return false;
    }
    const std::size_t at = escaped.size() - unicode_escape_size;
    // After an odd number of backslashes, this one is itself escaped.
    return is_first_half(leading_unit(escaped.substr(at))) &&
           (at - (escaped.find_last_not_of('\\', at) + 1)) % 2 == 0;
}

} // namespace

Character first_character(std::string_view escaped) {
    if (escaped.front() != '\\') {
        return first_utf8(escaped);
    }
    if (escaped[1] != 'u') {
        return {static_cast<char32_t>(translate(escaped[1], short_escapes, short_escaped, '/')), 2};
    }
    const char32_t unit = leading_unit(escaped);
    if (is_first_half(unit)) {
        const char32_t second = leading_unit(escaped.substr(unicode_escape_size));
        if (is_second_half(second)) {
            return {0x10000 + ((unit & 0x3FF) << 10 | (second & 0x3FF)), 2 * unicode_escape_size};
        }
    }
    const bool half = is_first_half(unit) || is_second_half(unit);
    return {half ? replacement_character : unit, unicode_escape_size};
}

[[gnu::noinline]] [[gnu::noinline]] std::string_view start_of(std::string_view escaped,
                                                              std::size_t characters) {
    std::string_view rest = escaped;
    for (; characters > 0 && !rest.empty(); --characters) {
        rest.remove_prefix(first_character(rest).size);
    }
    return between(escaped.data(), rest.data());
}

std::string unescaped(std::string_view escaped) {
    std::string text;
    unescape(escaped, [&](std::string_view piece) { text += piece; });
    return text;
}

std::size_t unescaped_size(std::string_view escaped) {
    std::size_t size = 0;
    for (std::size_t at = 0; at < escaped.size(); ++at, ++size) {
        if (escaped[at] == '\\' && escaped[++at] == 'u') {
            const char32_t unit = leading_unit(escaped.substr(at - 1));
            size += is_first_half(unit) || is_second_half(unit) ? 1 : to_utf8(unit).size() - 1;
            at += 4;
        }
    }
    return size;
}

std::string escaped(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const auto* const special = std::ranges::find_if(
            text, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; });
        result += between(text.data(), special);
        if (text = between(special, end_of(text)); text.empty()) {
            break;
        }
        const auto [code, size] = first_utf8(text);
        if (const char letter = translate(text.front(), short_escaped, short_escapes, '\0');
            letter != '\0') {
            result += '\\';
            result += letter;
        } else if (is_control(code)) {
            result += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
        } else {
            result += to_utf8(code);
        }
        text.remove_prefix(size);
    }
    return result;
}

std::string quoted(std::string_view text) { return '"' + escaped(text) + '"'; }

std::string_view PairJoiner::join(std::string_view piece) {
    if (!half_.empty()) {
        piece = joined_ = std::exchange(half_, {}).append(piece);
    }
    if (ends_in_first_half(piece)) {
        half_ = piece.substr(piece.size() - unicode_escape_size);
        piece.remove_suffix(unicode_escape_size);
    }
    return piece;
}

std::string_view PairJoiner::rest() { return joined_ = std::exchange(half_, {}); }

} // namespace ra::json
