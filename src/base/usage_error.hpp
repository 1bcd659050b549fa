#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ra {

// The command line or a rules file asks for something that cannot be done.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void require(bool holds, std::string_view complaint) {
    if (!holds) {
        throw UsageError(std::string(complaint));
    }
}

} // namespace ra
