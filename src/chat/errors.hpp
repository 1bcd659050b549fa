#pragma once

#include "chat/outline.hpp"

#include <string>
#include <vector>

namespace ra::chat {

// An error that the upstream reported, in whichever of its many shapes.
struct UpstreamError {
    std::string message;
    std::string type;
    std::string code;                   // as JSON
    std::string json;                   // all of it, as the upstream wrote it
    std::vector<std::uint64_t> numbers; // from `code`, `status_code` and the like
    unsigned http_status = 0;

    static UpstreamError from_value(json::Value error);
    static UpstreamError from_text(std::string_view text);
    // From the start of an error page, in HTML or plain text.
    static UpstreamError from_page(std::string_view page);

    // One line for a person.
    std::string describe() const;
    // Its own code, else the HTTP status, else null.
    std::string code_json() const;
    // Whether the same request would only fail again.
    bool blames_request() const;
};

// Whether a finish reason says that the server gave up.
bool is_failure(std::string_view finish_reason);

// What reports an error in a body: a member, a finish reason, or the body itself. Else absent.
json::Value find_error(const Body& body);

// For a body that is all of an input: FastAPI's and Cerebras's errors, which have no wrapper.
bool is_unwrapped_error(json::Value body);

} // namespace ra::chat
