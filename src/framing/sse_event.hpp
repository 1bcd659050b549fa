#pragma once

// Edits of an event that has several lines.

#include "base/edits.hpp"

#include <string_view>

namespace ra::framing {

inline constexpr std::string_view data_field = "data:";

// A stream that was pasted into a document may be indented as a whole.
inline std::string_view unindented(std::string_view line, std::size_t indent) {
    return line.substr(std::min(indent, line.size() - trim_front(line).size()));
}

// The JSON of several `data:` lines as one text. Field names and other lines are blanked and not
// cut out, so that offsets in it are offsets in the event.
class JoinedData {
public:
    // From the first line's data to the end of the last line.
    explicit JoinedData(std::string_view lines);

    std::string_view text() const { return joined_.view(); }

    // Turns edits of text() into edits of the lines, which stay a valid event.
    void carry_back(const Edits& of_text, Edits& of_lines) const;

private:
    std::string_view lines_;
    Buffer joined_;
};

void erase_comments(std::string_view lines, std::size_t indent, Edits& edits);

} // namespace ra::framing
