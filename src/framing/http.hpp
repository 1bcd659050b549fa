#pragma once

#include "base/time.hpp"

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace ra::framing {

// What matters of a request's or response's head.
struct HttpHead {
    std::uint64_t line = 0;
    unsigned status = 0; // A request has none.
    std::string reason{};
    std::string retry_after{};
    std::string date{};

    // How long Retry-After asks to wait, if it does.
    std::optional<Duration> retry_wait(std::time_t now) const;
};

HttpHead read_start_line(std::string_view text, std::uint64_t line);

// Whether this is a status line, or a request line with or without its version, as a .http file
// allows.
bool is_start_line(std::string_view line);

// After a `###`, a .http file may also have a method in small letters, or a URL by itself.
bool is_loose_start_line(std::string_view line);

// Whether this is a comment, a variable or a blank line, as YAML and .http files may start with.
bool is_preamble(std::string_view line);

// The value of a header line, if the header has this name.
std::optional<std::string_view> header_value(std::string_view line, std::string_view name);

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

} // namespace ra::framing
