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
    std::string fill_text = " "; // This is kept in its escaped form.
    std::size_t max_size = std::size_t{256} << 20;
    bool extract = false;
    bool starts_open = false;
    bool drop_comments = false;
    bool searches_bodies = true; // A chat body's other members may hold more traffic.
    bool read_only = false;      // The format writes something else in place of the input.
    bool shows_text = false; // The format shows reasoning and answer, so all of it is extracted.
    bool names_other_apis = false; // The format has something to say about their traffic too.
    bool caches_shapes = true;     // Tests turn this off, to compare the results.

    bool has_mode() const { return request.change_anything() || response.change_anything(); }
    bool changes_anything() const { return has_mode() || drop_comments; }
};

} // namespace ra::chat
