#pragma once

#include "chat/rules.hpp"
#include "chat/tags.hpp"

#include <cstddef>
#include <string>

namespace ra::chat {

// What the user wants done with chat traffic.
struct Settings {
    Rules request{Direction::request};
    Rules response{Direction::response};
    Tags tags;
    std::string fill_text = " "; // escaped
    std::size_t max_size = std::size_t{256} << 20;
    bool extract = false;
    bool starts_open = false;
    bool read_only = false;  // the input is not the output, so no edits are planned
    bool shows_text = false; // the output is reasoning and answer, so all is extracted

    bool change_anything() const { return request.change_anything() || response.change_anything(); }
};

} // namespace ra::chat
