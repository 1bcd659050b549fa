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

// Copies the text to `out`, and has `convert` write each special byte and say how many it took. No
// byte may become more than `growth` bytes.
template <class IsSpecial, class Convert>
void transcode(std::string_view text, std::size_t growth, Buffer& out, IsSpecial is_special,
               Convert convert) {
    constexpr std::size_t step = 4096; // Room for the worst case is made for this much at a time.
    const char* at = text.data();
    const char* const end = end_of(text);
    while (at < end) {
        const char* const limit = at + std::min(step, between(at, end).size());
        char* to = out.prepare(growth * between(at, limit).size());
        while (at < limit) {
            // The last few bytes go one by one, since the text need not be padded.
            const bool is_full = between(at, end).size() >= sizeof(Block);
            const Block block = is_full ? load_block(at) : Block{static_cast<unsigned char>(*at)};
            std::memcpy(to, &block, sizeof block); // The padding takes what is too much.
            const unsigned specials = lane_bits(is_special(block)) & (is_full ? ~0U : 1U);
            const int plain = specials != 0 ? std::countr_zero(specials) : is_full ? 16 : 1;
            at += plain;
            to += plain;
            at += specials != 0 ? convert(between(at, end), to) : 0;
        }
        out.resize(between(out.begin(), to).size());
    }
}

} // namespace

Character read_escape(std::string_view escaped) {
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

[[gnu::noinline]] std::string_view start_of(std::string_view escaped, std::size_t characters) {
    if (escaped.size() <= characters) {
        return escaped;
    }
    std::string_view rest = escaped;
    for (; characters > 0 && !rest.empty(); --characters) {
        rest.remove_prefix(first_character(rest).size);
    }
    return between(escaped.data(), rest.data());
}

void append_unescaped(Buffer& out, std::string_view escaped) {
    transcode(
        escaped, 1, out, [](Block bytes) { return bytes == '\\'; },
        [](std::string_view rest, char*& to) -> std::size_t {
            if (rest[1] == '"' || rest[1] == '\\') {
                *to++ = rest[1];
                return 2;
            }
            const auto [code, size] = first_character(rest);
            to = copy_bytes(to, to_utf8(code));
            return size;
        });
}

void append_escaped(Buffer& out, std::string_view text) {
    transcode(
        text, unicode_escape_size, out,
        [](Block bytes) {
            return (bytes < ' ') | (bytes > '~') | (bytes == '"') | (bytes == '\\');
        },
        [](std::string_view rest, char*& to) -> std::size_t {
            if (const char letter = translate(rest.front(), short_escaped, short_escapes, '\0');
                letter != '\0') {
                *to++ = '\\';
                *to++ = letter;
                return 1;
            }
            const auto [code, size] = first_utf8(rest);
            to = copy_bytes(to, is_control(code)
                                    ? fmt::format("\\u{:04x}", static_cast<unsigned>(code))
                                    : to_utf8(code));
            return size;
        });
}

[[gnu::noinline]] std::string unescaped(std::string_view escaped) {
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
    Buffer result;
    append_escaped(result, text);
    return std::string(result.view());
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
