#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ra::wire {

// The status of a status line such as "HTTP/2 200".
std::optional<unsigned> status_of(std::string_view line);

// A status line, or a request line with or without its version, as a .http file allows.
bool is_start_line(std::string_view line);

// The digits of a Content-Length header, as a view into the line.
std::optional<std::string_view> content_length_of(std::string_view line);

} // namespace ra::wire
