#include "framing/sniff.hpp"

#include "base/secrets.hpp"
#include "framing/http.hpp"
#include "json/scalars.hpp"

#include <algorithm>
#include <array>

namespace ra::framing {
namespace {

constexpr std::size_t max_look = 4096;

constexpr auto sse_starts =
    std::to_array<std::string_view>({"data:", "event:", "id:", "retry:", "error:", ":"});
constexpr auto yaml_starts = std::to_array<std::string_view>(
    {"---", "%YAML", "interactions:", "http_interactions:", "version:", "when:", "recorded_with:"});

bool starts_with_any(std::string_view text, const auto& starts) {
    return std::ranges::any_of(starts,
                               [&](std::string_view start) { return text.starts_with(start); });
}

bool is_utf16(std::string_view start) {
    return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
           start.substr(0, 2).find('\0') != std::string_view::npos;
}

// Markdown and INI files start with '[' too, and so does JSON in UTF-16.
Syntax sniff_bracket(std::string_view text, bool final) {
    const std::string_view inside =
        text.substr(std::min(text.find_first_not_of("[ \t\r\n"), text.size()));
    const auto literals = std::to_array<std::string_view>({"true", "false", "null"});
    const auto may_be = [&](std::string_view word) { return word.starts_with(inside); };
    if (text.size() < 2 || std::ranges::any_of(literals, may_be)) {
        return final ? Syntax::json : Syntax::undecided;
    }
    const bool value =
        contains("{]\"-0123456789", inside.substr(0, 1)) || starts_with_any(inside, literals);
    if (value && !is_utf16(text)) {
        return Syntax::json;
    }
    // The message shows the first line, so that is waited for.
    return final || text.find_first_of("\r\n") != std::string_view::npos ? Syntax::unknown
                                                                         : Syntax::undecided;
}

// HTTP and YAML are told by the first line that is no comment.
Syntax sniff_lines(std::string_view text, bool final) {
    for (bool separated = false; !text.empty();) {
        const std::string_view line = pop_line(text);
        if (end_of(line) == text.data() && !final) {
            break;
        }
        separated = separated || line.starts_with("###");
        if (is_start_line(line) || (separated && is_loose_start_line(line))) {
            return Syntax::http;
        }
        if (!is_preamble(line)) {
            return starts_with_any(line, yaml_starts) ? Syntax::yaml : Syntax::unknown;
        }
    }
    return final ? Syntax::unknown : Syntax::undecided;
}

} // namespace

Syntax sniff(const Window& window) {
    std::string_view text = window.bytes.substr(0, max_look);
    const bool final = window.at_end || text.size() == max_look;
    if (text.starts_with('{') || text.starts_with('[')) {
        return sniff_bracket(text, final);
    }
    if (starts_with_any(text, sse_starts)) {
        return Syntax::sse;
    }
    const bool sees_all = window.at_end && window.bytes.size() < max_look;
    if (json::is_scalar(trim_back(text)) && text.size() < max_look) {
        return sees_all ? Syntax::json : Syntax::undecided;
    }
    return sniff_lines(text, final);
}

std::string_view name_of(Syntax syntax) {
    constexpr auto names = std::to_array<std::string_view>(
        {"empty", "an event stream", "JSON", "HTTP messages", "YAML", "an unknown form"});
    return names[static_cast<std::size_t>(syntax)];
}

std::string describe_unknown(std::string_view start) {
    if (start.starts_with(gzip_magic) || start.starts_with(zstd_magic)) {
        return std::string("the input is compressed with ") +
               (start.starts_with(gzip_magic) ? "gzip" : "zstd") +
               "; use curl --compressed, or unpack it first";
    }
    if (is_utf16(start)) {
        return "the input seems to be UTF-16; convert it to UTF-8";
    }
    start = start.substr(0, max_look);
    const std::string_view line = pop_line(start);
    if (!line.empty() &&
        line.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos &&
        (starts_like_traffic(start) || starts_like_event(start))) {
        return "the body is still in HTTP's chunked coding; save it without curl's --raw";
    }
    const std::string lower = lowered(line);
    const bool html = lower.starts_with("<!doctype html") || lower.starts_with("<html") ||
                      lower.starts_with("<head");
    return (html ? "the input is an HTML page: "
                 : "the input is not JSON, an event stream, an HTTP message or a cassette: ") +
           printable(harmless_start(line), 60);
}

bool is_packed_or_wide(std::string_view start) {
    return start.starts_with(gzip_magic) || start.starts_with(zstd_magic) || is_utf16(start);
}

bool starts_like_event(std::string_view text) { return starts_with_any(text, sse_starts); }

bool starts_like_traffic(std::string_view start) {
    if (start.starts_with('[')) {
        return trim_front(start.substr(1)).starts_with('{');
    }
    return start.starts_with('{') ? trim_front(start.substr(1)).starts_with('"')
                                  : start.starts_with("data:");
}

} // namespace ra::framing
