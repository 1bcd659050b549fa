#pragma once

#include "net/connection.hpp"
#include "serve/outcome.hpp"
#include "serve/recorder.hpp"

namespace ra::serve {

// Streams a response to the client unread, with no timer and no retry.
Outcome pass_through(net::Connection& client, net::Upstream& upstream, Recording* recording);

} // namespace ra::serve
