#include "embedded/codings.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace ra::embedded {
namespace {

constexpr std::string_view alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint8_t no_digit = 0xFF;

constexpr auto digit_values = [] {
    std::array<std::uint8_t, 256> values{};
    values.fill(no_digit);
    for (std::size_t digit = 0; digit < alphabet.size(); ++digit) {
        values[static_cast<unsigned char>(alphabet[digit])] = static_cast<std::uint8_t>(digit);
    }
    return values;
}();

std::string encode(std::string_view bytes, bool padded) {
    std::string text;
    unsigned bits = 0;
    unsigned count = 0;
    for (const char byte : bytes) {
        bits = bits << 8 | static_cast<unsigned char>(byte);
        for (count += 8; count >= 6; count -= 6) {
            text += alphabet[bits >> (count - 6) & 0x3F];
        }
    }
    if (count > 0) {
        text += alphabet[bits << (6 - count) & 0x3F];
    }
    return padded ? text.append((4 - text.size() % 4) % 4, '=') : text;
}

} // namespace

std::optional<std::string> from_base64(std::string_view text) {
    std::string bytes;
    unsigned bits = 0;
    unsigned count = 0;
    for (text = trim_back(text); text.ends_with('=');) {
        text = trim_back(text.substr(0, text.size() - 1));
    }
    for (const char c : text) {
        const std::uint8_t value = digit_values[static_cast<unsigned char>(c)];
        if (value != no_digit) {
            bits = bits << 6 | value;
            if (count += 6; count >= 8) {
                count -= 8;
                bytes += static_cast<char>(bits >> count);
            }
        } else if (!is_space(c)) {
            return std::nullopt;
        }
    }
    return bytes;
}

std::string to_base64(std::string_view bytes, std::string_view like) {
    const auto digits = std::ranges::count_if(like, [](char c) { return !is_space(c); });
    std::string text = encode(bytes, digits % 4 == 0);
    const std::size_t width = like.find_first_of(" \t\r\n");
    if (width == std::string_view::npos || width == 0) {
        return text;
    }
    const std::string_view separator = between(&like[width], trim_front(like.substr(width)).data());
    std::string wrapped;
    for (std::size_t at = 0; at < text.size(); at += width) {
        wrapped.append(at > 0 ? separator : "").append(text, at, width);
    }
    return wrapped;
}

std::optional<std::string> from_hex(std::string_view text) {
    std::string bytes;
    for (unsigned char byte = 0; text.size() >= 2; text.remove_prefix(2)) {
        if (std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2) {
            break;
        }
        bytes += static_cast<char>(byte);
    }
    return text.empty() ? std::optional(bytes) : std::nullopt;
}

std::string to_hex(std::string_view bytes, std::string_view like) {
    const std::string_view digits = like.find_first_of("ABCDEF") != std::string_view::npos
                                        ? "0123456789ABCDEF"
                                        : "0123456789abcdef";
    std::string text;
    for (const char byte : bytes) {
        text += {digits[static_cast<unsigned char>(byte) >> 4], digits[byte & 0xF]};
    }
    return text;
}

} // namespace ra::embedded
