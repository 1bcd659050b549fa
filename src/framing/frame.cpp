#include "framing/frame.hpp"

#include <fmt/format.h>

namespace ra::framing {

std::string describe_invalid(std::string_view cause) {
    const bool is_limit = cause == json::too_deep || cause == json::out_of_memory;
    return fmt::format("{}JSON passed unchanged: {}", is_limit ? "" : "invalid ", cause);
}

std::string describe_oversized(std::string_view what, std::size_t max_size) {
    return fmt::format("{} larger than --max-size ({} bytes) passed unchanged", what, max_size);
}

} // namespace ra::framing
