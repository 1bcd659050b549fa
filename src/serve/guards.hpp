#pragma once

#include "net/request_parser.hpp"

namespace ra::serve {

// Throws net::Refusal for a request that could reach more than the upstream's own API.
void check_request(const net::RequestHead& request, bool on_loopback);

} // namespace ra::serve
