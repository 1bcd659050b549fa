#pragma once

#include "base/edits.hpp"
#include "json/document.hpp"

#include <span>
#include <string>

namespace ra::filter {

inline bool is_ignored(json::Value member, std::span<const std::string> keys) {
    return std::ranges::any_of(keys, [&](const std::string& key) { return member.has_key(key); });
}

// Edits that remove the members with these keys from each body and chunk of a padded text.
Edits without_members(std::string_view text, std::span<const std::string> keys);

} // namespace ra::filter
