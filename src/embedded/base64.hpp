#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ra::embedded {

// Nothing unless the text is base64 and whitespace alone.
std::optional<std::string> from_base64(std::string_view text);

// Wrapped and padded as the text `like` is.
std::string to_base64(std::string_view bytes, std::string_view like);

} // namespace ra::embedded
