#pragma once

#include "os/descriptor.hpp"

namespace ra::net {

// Whether a host, with or without a port, can only be this machine or a container's way to it.
bool is_local_host(std::string_view host);

// A listening socket.
class Listener {
public:
    // Throws os::Error.
    Listener(const std::string& host, std::uint16_t port);

    const std::string& url() const { return url_; }
    bool on_loopback() const { return on_loopback_; }

    // Waits for a client. The result is not open if `interruption` has become readable first.
    os::Descriptor accept(int interruption) const;
    void close() { socket_ = {}; }

private:
    os::Descriptor socket_;
    std::string url_;
    bool on_loopback_ = false;
};

} // namespace ra::net
