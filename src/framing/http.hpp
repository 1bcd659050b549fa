#pragma once

#include "base/time.hpp"

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace ra::framing {

// The status of a status line such as "HTTP/2 200".
std::optional<unsigned> status_of(std::string_view line);

// A status line, or a request line with or without its version, as a .http file allows.
bool is_start_line(std::string_view line);

// The value of a header line, if the header has this name.
std::optional<std::string_view> header_value(std::string_view line, std::string_view name);

// The wait that a Retry-After header asks for: seconds, or until a date.
std::optional<Duration> parse_retry_after(std::string_view value, std::time_t now);
std::optional<std::time_t> parse_date(std::string_view value);

// Leaves out the heads with which an output starts.
class HeadSkipper {
public:
    // Returns what is to be written of the next bytes. It lasts until the next call.
    std::string_view feed(std::string_view bytes);

private:
    std::string pending_;
    bool in_head_ = false;
    bool in_body_ = false;
};

// The digits of a Content-Length header, as a view into the line.
std::optional<std::string_view> content_length_of(std::string_view line);

} // namespace ra::framing
