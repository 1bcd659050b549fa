#pragma once

#include "chat/outline.hpp"

#include <string>
#include <vector>

namespace ra::chat {

// An error that the upstream reported, in whichever of its many shapes.
struct UpstreamError {
    std::string message;
    std::string type;
    std::string code;                   // This is JSON, since it may be a string or a number.
    std::string json;                   // This is the whole error, as the upstream wrote it.
    std::vector<std::uint64_t> numbers; // These come from `code`, `status_code` and the like.
    unsigned http_status = 0;

    static UpstreamError from_value(json::Value error);
    static UpstreamError from_text(std::string_view text);
    // From the start of an error page, in HTML or plain text.
    static UpstreamError from_page(std::string_view page);

    // Returns one line for a person, with any key masked.
    std::string describe() const;
    // Returns its own code, or else the HTTP status, or else null.
    std::string code_json() const;
    // Whether the same request would only fail again.
    bool blames_request() const;
};

// Whether a finish reason says that the server gave up.
bool is_failure(std::string_view finish_reason);

// Returns the member, finish reason or body that reports an error, or an absent value.
json::Value find_error(const Body& body);

// FastAPI's and Cerebras's errors have no wrapper, so they count only as the whole of an input.
bool is_unwrapped_error(json::Value body);

} // namespace ra::chat
