#pragma once

#include "json/document.hpp"

#include <span>
#include <string>

namespace ra::json {

inline bool has_any_key(Value member, std::span<const std::string> keys) {
    return std::ranges::any_of(keys, [&](const std::string& key) { return member.has_key(key); });
}

// One spelling for all texts of the same JSON value: no whitespace, sorted keys, and one form for
// each string and number. Members with the ignored keys are left out.
std::string canonical(Value value, std::span<const std::string> ignored = {});

// How two canonical texts differ.
struct Difference {
    std::uint64_t count = 0; // So many values differ, or are on one side only.
    // These three are about the first of them. A value that is absent has no text.
    std::string path;
    std::string_view left;
    std::string_view right;
};

Difference compare(Value left, Value right);

} // namespace ra::json
