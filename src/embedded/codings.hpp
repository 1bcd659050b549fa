#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ra::embedded {

// There is no result unless the text has only base64 and whitespace.
std::optional<std::string> from_base64(std::string_view text);

// The result is wrapped and padded as the text `like` is.
std::string to_base64(std::string_view bytes, std::string_view like);

// There is no result unless the text has only pairs of hex digits.
std::optional<std::string> from_hex(std::string_view text);
// The result has capital letters if the text `like` has.
std::string to_hex(std::string_view bytes, std::string_view like);

} // namespace ra::embedded
