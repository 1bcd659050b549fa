#pragma once

// The parts of HTTP messages that the listener and the client pass between them.

#include "base/interface.hpp"
#include "base/text.hpp"
#include "base/time.hpp"

#include <algorithm>
#include <vector>

namespace ra::net {

struct Header {
    std::string name;
    std::string value;

    bool is(std::string_view other) const { return equal_ignoring_case(name, other); }
};

// Headers in the order in which they came.
struct Headers : std::vector<Header> {
    using vector::vector;

    // A line that is no "name: value" is passed over.
    void add_line(std::string_view line);
    // The first value of that name, or nothing.
    std::string_view value_of(std::string_view name) const;
    void remove(const auto&... names) {
        std::erase_if(*this, [&](const Header& header) { return (header.is(names) || ...); });
    }
    // Removes the headers that concern only one connection, and that a proxy must not pass on.
    void remove_hop_by_hop();
};

struct RequestHead {
    std::string method;
    std::string target;
    unsigned version = 11;
    Headers headers;
    std::optional<std::uint64_t> length; // A chunked body has none.

    std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
    std::string_view query() const {
        return std::string_view(target).substr(std::min(path().size() + 1, target.size()));
    }
};

struct ResponseHead {
    unsigned status = 0; // This is 0 until the head has come.
    std::string reason{};
    Headers headers{};
};

// What one wait for a response has brought.
struct Arrival {
    std::string_view bytes{}; // These last until the next wait.
    bool ends = false;
    std::string trouble{}; // If the response has ended badly, this says how.
    bool client_stirred = false;
};

// Where the response to a request comes from: a server, or a recording.
class Upstream : public Interface {
public:
    // Begins a try, and gives up the last one.
    virtual void start() = 0;
    // Waits until the timeout for more of the response, or for the client's socket to be readable.
    virtual Arrival read(std::optional<Duration> timeout, int client) = 0;
    virtual const ResponseHead& head() const = 0;
    virtual void stop() {}
};

} // namespace ra::net
