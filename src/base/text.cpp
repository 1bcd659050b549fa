#include "base/text.hpp"

#include "base/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

namespace ra {

const char* find_line_end(const char* at, const char* end) {
    constexpr std::ptrdiff_t step = 4096; // Where lines end in CR, no LF is sought much further.
    for (; at < end; at += std::min(step, end - at)) {
        const std::string_view block(at, at + std::min(step, end - at));
        const std::size_t feed = block.find('\n');
        if (const auto found = std::min(feed, block.substr(0, feed).find('\r')); found < step) {
            return at + found;
        }
    }
    return end;
}

std::string_view pop_line(std::string_view& text) {
    const std::string_view line = between(text.data(), find_line_end(text.data(), end_of(text)));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
}

std::uint64_t count_line_feeds(std::string_view text) {
    constexpr std::size_t most = 255 * sizeof(Block); // A lane can count no further.
    std::uint64_t count = 0;
    while (text.size() >= sizeof(Block)) {
        const std::size_t size = std::min(most, text.size() - text.size() % sizeof(Block));
        Block lanes{};
        for (std::size_t at = 0; at < size; at += sizeof(Block)) {
            lanes -= std::bit_cast<Block>(load_block(&text[at]) == '\n');
        }
        for (std::size_t lane = 0; lane < sizeof(Block); ++lane) {
            count += lanes[lane];
        }
        text.remove_prefix(size);
    }
    return count + static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
}

std::uint64_t count_line_ends(std::string_view text) {
    std::uint64_t count = count_line_feeds(text);
    for (auto at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
        count += text.substr(at).starts_with("\r\n") ? 0U : 1U;
    }
    return count;
}

std::string with_commas(std::string_view words) {
    std::string list;
    for (const char c : words) {
        list.append(c == ' ' ? "," : "").push_back(c);
    }
    return list;
}

std::string did_you_mean(std::string_view text, std::string_view words) {
    const auto edit_distance = [typed = lowered(text.substr(0, 100))](std::string_view word) {
        std::vector<std::size_t> row(word.size() + 1);
        std::iota(row.begin(), row.end(), 0);
        for (const char c : typed) {
            std::size_t diagonal = row[0]++;
            for (std::size_t at = 1; at < row.size(); ++at) {
                const std::size_t replaced =
                    std::exchange(diagonal, row[at]) + (word[at - 1] == c ? 0 : 1);
                row[at] = std::min({row[at] + 1, row[at - 1] + 1, replaced});
            }
        }
        return row.back();
    };
    std::string hint;
    for (std::size_t best = text.size() / 4 + 2; !words.empty();) {
        const std::string_view word = words.substr(0, words.find(' '));
        // A word that was only begun is one slip away, however much of it is missing.
        const std::size_t distance =
            text.size() > 4 && word.starts_with(text) ? 1 : edit_distance(word);
        if (distance < best) {
            best = distance;
            hint = fmt::format("did you mean '{}'? ", word);
        }
        words.remove_prefix(std::min(word.size() + 1, words.size()));
    }
    return hint;
}

std::string lowered(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), to_lower);
    return result;
}

std::optional<std::uint64_t> parse_count(std::string_view digits) {
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(digits.data(), end_of(digits), count);
    if (error != std::errc() || end != end_of(digits)) {
        return std::nullopt;
    }
    return count;
}

Character first_utf8(std::string_view text) {
    constexpr Character invalid{replacement_character, 1};
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return {lead, 1};
    }
    const auto size = static_cast<std::size_t>(std::countl_one(lead));
    if (size < 2 || size > 4 || size > text.size()) {
        return invalid;
    }
    char32_t code = lead & (0x7FU >> size);
    for (const char tail : text.substr(1, size - 1)) {
        if (!is_utf8_tail(tail)) {
            return invalid;
        }
        code = code << 6 | (static_cast<char32_t>(tail) & 0x3F);
    }
    const bool valid = code >= smallest[size] && code <= 0x10FFFF && (code & ~0x7FFU) != 0xD800;
    return valid ? Character{code, size} : invalid;
}

std::string to_utf8(char32_t code) {
    if (code < 0x80) {
        return {static_cast<char>(code)};
    }
    const std::size_t size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    std::string bytes(size, '\0');
    for (std::size_t at = size - 1; at > 0; --at, code >>= 6) {
        bytes[at] = static_cast<char>(0x80 | (code & 0x3F));
    }
    bytes[0] = static_cast<char>(0xFF00U >> size | code);
    return bytes;
}

std::string for_terminal(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const auto* const odd =
            std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; });
        result.append(text.data(), odd);
        if (text = between(odd, end_of(text)); !text.empty()) {
            const auto [code, size] = first_utf8(text);
            if (code == '\n' || code == '\t' || !steers_terminal(code)) {
                result += to_utf8(code);
            } else if (code != '\r') {
                result += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
            }
            text.remove_prefix(size);
        }
    }
    return result;
}

std::string printable(std::string_view text, std::size_t limit) {
    std::string line;
    while (!text.empty() && line.size() < limit) {
        const auto [code, size] = first_utf8(text);
        if (code >= ' ' && code <= '~') {
            line += text.front();
        } else if (code == '\n' || code == '\r' || code == '\t') {
            line += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
        } else if (is_control(code)) {
            line += fmt::format("\\x{:02x}", static_cast<unsigned>(code));
        } else {
            line += for_terminal(text.substr(0, size));
        }
        text.remove_prefix(size);
    }
    return text.empty() ? line : line + "...";
}

} // namespace ra
