#include "framing/sse_event.hpp"

#include <algorithm>

namespace ra::framing {
namespace {

// Calls `visit` with each line after the first, and the line end before it.
template <class Visit> void each_later_line(std::string_view text, Visit visit) {
    for (std::string_view line = pop_line(text); end_of(line) != text.data();) {
        const std::string_view ending = between(end_of(line), text.data());
        line = pop_line(text);
        visit(ending, trim_front(line).starts_with(data_field) ? trim_front(line) : line);
    }
}

} // namespace

JoinedData::JoinedData(std::string_view lines) : lines_(lines), joined_(lines) {
    each_later_line(lines, [&](std::string_view /*ending*/, std::string_view line) {
        std::fill_n(joined_.begin() + (line.data() - lines.data()),
                    line.starts_with(data_field) ? data_field.size() : line.size(), ' ');
    });
    joined_.resize(trim_back(text()).size());
    joined_.seal();
}

void JoinedData::carry_back(const Edits& of_text, Edits& of_lines) const {
    for (const Edits::Edit& edit : of_text) {
        std::string_view added = of_text.text_of(edit);
        std::string text(pop_line(added));
        each_later_line(of_text.text_of(edit), [&](std::string_view ending, std::string_view line) {
            text.append(ending)
                .append(data_field)
                .append(line.substr(std::min(line.size(), data_field.size())));
        });
        // An id or a comment in the midst of what goes is no part of it.
        const std::string_view old = lines_.substr(edit.offset, edit.length);
        each_later_line(old, [&](std::string_view ending, std::string_view line) {
            if (!line.starts_with(data_field)) {
                text.append(ending).append(line).append(ending).append(data_field);
            }
        });
        of_lines.replace(old, text);
    }
}

void erase_comments(std::string_view lines, std::size_t indent, Edits& edits) {
    while (!lines.empty()) {
        const std::string_view line = pop_line(lines);
        if (unindented(line, indent).starts_with(':')) {
            edits.erase(between(line.data(), lines.data()));
        }
    }
}

} // namespace ra::framing
