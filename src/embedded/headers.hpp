#pragma once

// What recorders note beside a body. The owner is the request or response that has the body.

#include "json/document.hpp"

#include <string_view>
#include <vector>

namespace ra::embedded {

// The scalars that hold the body's length: Content-Length, content_length, HAR's sizes.
std::vector<json::Value> recorded_lengths(json::Value owner);

// The Content-Encoding, or nothing.
std::string_view recorded_encoding(json::Value owner);

// The URL of an exchange or of its request, or nothing.
std::string_view recorded_url(json::Value exchange);

} // namespace ra::embedded
