#include "framing/http.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace ra::framing {

namespace {

std::optional<std::time_t> parse_date(const std::string& value) {
    std::tm date{};
    if (strptime(value.c_str(), "%a, %d %b %Y %T", &date) == nullptr) {
        return std::nullopt;
    }
    return timegm(&date);
}

} // namespace

HttpHead read_start_line(std::string_view text, std::uint64_t line) {
    const std::size_t space = text.find(' ');
    const std::uint64_t status =
        text.starts_with("HTTP/") ? parse_count(text.substr(space + 1, 3)).value_or(0) : 0;
    if (status < 100) {
        return {line};
    }
    return {line, static_cast<unsigned>(status), std::string(trim(text.substr(space + 4)))};
}

bool is_start_line(std::string_view line) {
    constexpr auto methods = std::to_array<std::string_view>(
        {"POST ", "GET ", "PUT ", "PATCH ", "DELETE ", "HEAD ", "OPTIONS ", "CONNECT "});
    return read_start_line(line, 0).status != 0 ||
           std::ranges::any_of(methods, [&](std::string_view method) {
               return line.starts_with(method) &&
                      line.find_first_of("/{") != std::string_view::npos;
           });
}

bool is_loose_start_line(std::string_view line) {
    std::string capitals(line.substr(0, 64));
    std::ranges::transform(capitals, capitals.begin(),
                           [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return is_start_line(capitals) || line.starts_with("http://") || line.starts_with("https://") ||
           line.starts_with("{{");
}

bool is_preamble(std::string_view line) {
    return trim(line).empty() || line.starts_with('#') || line.starts_with("//") ||
           line.starts_with('@');
}

std::optional<std::string_view> header_value(std::string_view line, std::string_view name) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || !equal_ignoring_case(line.substr(0, colon), name)) {
        return std::nullopt;
    }
    return trim(line.substr(colon + 1));
}

std::optional<Duration> HttpHead::retry_wait(std::time_t now) const {
    constexpr std::uint64_t a_year = 365UL * 24 * 3600;
    std::optional<std::uint64_t> seconds =
        parse_count(retry_after.substr(0, retry_after.find('.')));
    if (const auto until = parse_date(retry_after)) {
        // The date is on the server's clock, which need not agree with ours.
        seconds = std::max<std::time_t>(*until - parse_date(date).value_or(now), 0);
    }
    return seconds ? std::optional<Duration>(std::chrono::seconds(std::min(*seconds, a_year)))
                   : std::nullopt;
}

std::string_view HeadSkipper::feed(std::string_view bytes) {
    if (in_body_) {
        return bytes;
    }
    constexpr std::string_view mark = "HTTP/";
    std::string_view rest = pending_ += bytes;
    while (in_head_ || rest.starts_with(mark.substr(0, rest.size()))) {
        const std::size_t end = rest.find('\n');
        if (end == std::string_view::npos) {
            pending_ = std::string(rest);
            return {};
        }
        in_head_ = !trim(rest.substr(0, end)).empty();
        rest.remove_prefix(end + 1);
    }
    in_body_ = true;
    return rest;
}

} // namespace ra::framing
