#pragma once

#include "base/buffer.hpp"
#include "net/http.hpp"

#include <memory>
#include <stdexcept>

namespace ra::net {

// A request that is answered with this status, after which its connection is closed.
struct Refusal : std::runtime_error {
    Refusal(unsigned code, const std::string& message) : runtime_error(message), status(code) {}

    unsigned status;
};

inline constexpr std::size_t max_head_size = std::size_t{64} << 10;

// Parses one request after another with Boost.Beast. It has no I/O.
class RequestParser {
public:
    RequestParser();
    ~RequestParser();
    RequestParser(const RequestParser&) = delete;
    RequestParser& operator=(const RequestParser&) = delete;

    void start();
    // These two take bytes off the front of `input`, and say whether their part is whole. They
    // throw Refusal.
    bool read_head(std::string_view& input, RequestHead& head);
    bool read_body(std::string_view& input, Buffer& body);

    bool done() const;
    bool keep_alive() const;

private:
    struct Beast;
    std::unique_ptr<Beast> beast_;
};

} // namespace ra::net
