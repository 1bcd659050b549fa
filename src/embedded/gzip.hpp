#pragma once

#include "base/buffer.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace ra::embedded {

enum class Inflated : std::uint8_t { whole, damaged, oversized };

// Stops soon after `out` has passed `limit`.
Inflated gunzip(std::string_view bytes, std::size_t limit, Buffer& out);

// No time stamp is written, so that the same bytes always give the same result.
std::string gzip(std::string_view bytes);

} // namespace ra::embedded
