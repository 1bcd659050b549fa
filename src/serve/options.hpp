#pragma once

#include "exchange/exchange.hpp"

#include <functional>

namespace ra::serve {

struct Address {
    std::string host;
    std::uint16_t port;
};

struct Options : exchange::Options {
    std::optional<Address> listen;
    std::optional<std::string> upstream;
    std::optional<std::string> record;
    std::vector<std::string> ignored; // Members with these keys may differ.
    bool restore = false;
    bool quiet = false;
};

// Writes one line for the user, from any thread. A failure is shown even under --quiet.
using Log = std::function<void(std::string_view line, bool is_failure)>;

} // namespace ra::serve
