#pragma once

#include "base/buffer.hpp"
#include "json/document.hpp"

#include <string_view>

namespace ra::json {

// A document with a copy of its text, by which later texts of the same shape need no parsing.
// A text that differs from a valid one only in scalars, each itself valid, is valid too, and has
// the same nodes at shifted offsets.
class Shape {
public:
    static constexpr std::size_t max_size = 4096; // longer texts seldom repeat a shape

    Document document;

    // Keeps the document's text to compare with.
    void remember();
    void forget() { copy_.clear(); }
    bool forgotten() const { return copy_.empty(); }

    // If the padded text has this shape, makes it the document's text.
    bool adopt(std::string_view text);

private:
    Buffer copy_;
};

} // namespace ra::json
