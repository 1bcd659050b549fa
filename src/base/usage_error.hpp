#pragma once

#include <stdexcept>

namespace ra {

// The command line or a rules file asks for something that cannot be done.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

} // namespace ra
