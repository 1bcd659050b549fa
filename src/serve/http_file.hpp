#pragma once

#include "net/http.hpp"

namespace ra::serve {

// One request or response of a recording in the HTTP form.
struct StoredMessage {
    std::string_view first_line;
    net::ResponseHead head; // A request has the status 0.
    std::string_view body;
};

// A Content-Length delimits its body, whatever that holds. If an edit has left it wrong, the body
// runs to the next message.
std::vector<StoredMessage> split_messages(std::string_view text);

} // namespace ra::serve
