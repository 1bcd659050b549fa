#include "fuzz/fuzz.hpp"

// A text that has no head gets one, with the right length.
std::string ra::test::fault_with(std::string_view text, std::size_t hash) {
    const bool has_head =
        text.starts_with("HTTP/") || text.starts_with("POST ") || text.starts_with('#');
    const std::string head =
        "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(text.size()) + "\r\n\r\n";
    return broken_promise(std::string(has_head ? "" : head).append(text), hash);
}
