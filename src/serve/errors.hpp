#pragma once

// Errors of the listener's own, in the form that a client's SDK throws on.

#include "base/secrets.hpp"
#include "net/connection.hpp"
#include "json/strings.hpp"

namespace ra::serve {

inline bool is_ollama(const net::RequestHead& request) {
    return request.path().ends_with("/api/chat");
}

inline std::string error_json(const net::RequestHead& request, std::string_view message,
                              std::string_view type = "upstream_error") {
    const std::string text = json::quoted(masked(message));
    return is_ollama(request)
               ? R"({"error":)" + text + "}"
               : R"({"error":{"message":)" + text + R"(,"type":)" + json::quoted(type) + "}}";
}

inline void reply_with_error(net::Connection& client, unsigned status, std::string_view message) {
    const std::string_view type = status >= 500 ? "upstream_error" : "invalid_request_error";
    client.reply({status, "", {{"Content-Type", "application/json"}}},
                 error_json(client.request(), message, type) + "\n");
}

} // namespace ra::serve
