#pragma once

#include "base/edits.hpp"

#include <span>
#include <string>

namespace ra::filter {

// Edits that remove the members with these keys from each body and chunk of a padded text.
Edits without_members(std::string_view text, std::span<const std::string> keys);

} // namespace ra::filter
