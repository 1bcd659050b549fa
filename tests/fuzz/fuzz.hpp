#pragma once

#include "support/promises.hpp"

namespace ra::test {

// Each target defines this: what is wrong with the handling of a text, or nothing. The text's hash
// is there to choose options by, so that every fixture is a seed as it stands.
std::string fault_with(std::string_view text, std::size_t hash);

inline std::string broken_promise(std::string_view input, std::size_t hash) {
    return broken_promise(option_sets()[hash % option_sets().size()], input, 1 + hash / 64 % 23);
}

} // namespace ra::test
