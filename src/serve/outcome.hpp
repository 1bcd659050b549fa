#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ra::serve {

// What the log says about one exchange.
struct Outcome {
    std::string model{};
    std::string_view verdict = "-"; // What is not filtered has none.
    std::vector<std::string> notes{};
    std::size_t most_held = 0; // So many bytes of the reply were in memory at once.
};

inline constexpr std::string_view client_left = "the client went away";

} // namespace ra::serve
