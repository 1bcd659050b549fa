#include "wire/http.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace ra::wire {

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

std::optional<std::string_view> content_length_of(std::string_view line) {
    constexpr std::string_view name = "content-length:";
    if (!equal_ignoring_case(line.substr(0, name.size()), name)) {
        return std::nullopt;
    }
    const std::string_view digits = trim(line.substr(name.size()));
    return parse_count(digits) ? std::optional(digits) : std::nullopt;
}

} // namespace ra::wire
