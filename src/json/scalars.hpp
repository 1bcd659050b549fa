#pragma once

// The grammar of JSON's scalars (RFC 8259), for the walk and the memo alike. Each function returns
// the end of what starts at `at`, or null if that is not valid. The text is padded.

#include "base/search.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

namespace ra::json {

bool is_utf8(std::string_view text);

inline const char* escape_end(const char* at, const char* end) {
    const auto is_hex = [](char c) {
        return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
    };
    if (end - at < 2) {
        return nullptr;
    }
    switch (at[1]) {
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't':
        return at + 2;
    case 'u':
        return end - at >= 6 && std::all_of(at + 2, at + 6, is_hex) ? at + 6 : nullptr;
    default:
        return nullptr;
    }
}

inline const char* string_end(const char* at, const char* end) {
    const char* const begin = ++at;
    unsigned beyond_ascii = 0;
    while (at != nullptr && at < end) {
        const Block block = load_block(at);
        const unsigned stops = lane_bits((block == '"') | (block == '\\') | (block < ' '));
        beyond_ascii |= lane_bits(block);
        if (stops == 0) {
            at += sizeof block;
            continue;
        }
        at += std::countr_zero(stops);
        if (at < end && *at == '"') {
            return beyond_ascii == 0 || is_utf8(between(begin, at)) ? at + 1 : nullptr;
        }
        at = *at == '\\' ? escape_end(at, end) : nullptr;
    }
    return nullptr;
}

inline const char* number_end(const char* at, const char* end) {
    const auto accept = [&](auto... options) {
        const bool found = at < end && ((*at == options) || ...);
        at += found ? 1 : 0;
        return found;
    };
    const auto digits = [&] {
        const char* const first = at;
        while (at < end && is_digit(*at)) {
            ++at;
        }
        return at != first;
    };
    accept('-');
    if (!accept('0') && !digits()) {
        return nullptr;
    }
    if (accept('.') && !digits()) {
        return nullptr;
    }
    if (accept('e', 'E')) {
        accept('+', '-');
        return digits() ? at : nullptr;
    }
    return at;
}

// A number or a literal.
inline const char* bare_scalar_end(const char* at, const char* end) {
    const auto literal = [&](std::string_view word) {
        return has_prefix(between(at, end), word) ? at + word.size() : nullptr;
    };
    switch (at < end ? *at : '\0') {
    case 'n':
        return literal("null");
    case 't':
        return literal("true");
    case 'f':
        return literal("false");
    default:
        return number_end(at, end);
    }
}

inline const char* scalar_end(const char* at, const char* end) {
    return at < end && *at == '"' ? string_end(at, end) : bare_scalar_end(at, end);
}

inline bool is_scalar(std::string_view text) {
    return !text.empty() && scalar_end(text.data(), end_of(text)) == end_of(text);
}

} // namespace ra::json
