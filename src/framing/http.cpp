#include "framing/http.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace ra::framing {

std::optional<unsigned> status_of(std::string_view line) {
    const std::size_t space = line.find(' ');
    if (!line.starts_with("HTTP/") || space == std::string_view::npos) {
        return std::nullopt;
    }
    const auto status = parse_count(line.substr(space + 1, 3));
    return status && *status >= 100 ? std::optional(static_cast<unsigned>(*status)) : std::nullopt;
}

bool is_start_line(std::string_view line) {
    constexpr auto methods = std::to_array<std::string_view>(
        {"POST ", "GET ", "PUT ", "PATCH ", "DELETE ", "HEAD ", "OPTIONS ", "CONNECT "});
    return status_of(line) || std::ranges::any_of(methods, [&](std::string_view method) {
               return line.starts_with(method) &&
                      line.find_first_of("/{") != std::string_view::npos;
           });
}

std::optional<std::string_view> header_value(std::string_view line, std::string_view name) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || !equal_ignoring_case(line.substr(0, colon), name)) {
        return std::nullopt;
    }
    return trim(line.substr(colon + 1));
}

std::optional<std::string_view> content_length_of(std::string_view line) {
    const auto digits = header_value(line, "content-length");
    return digits && parse_count(*digits) ? digits : std::nullopt;
}

std::optional<std::time_t> parse_date(std::string_view value) {
    std::tm date{};
    if (strptime(std::string(value).c_str(), "%a, %d %b %Y %T", &date) == nullptr) {
        return std::nullopt;
    }
    return timegm(&date);
}

std::optional<Duration> parse_retry_after(std::string_view value, std::time_t now) {
    constexpr std::uint64_t a_year = 365UL * 24 * 3600;
    std::optional<std::uint64_t> seconds = parse_count(value.substr(0, value.find('.')));
    if (const auto date = parse_date(value)) {
        seconds = std::max<std::time_t>(*date - now, 0);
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
