#pragma once

#include "base/output.hpp"

#include <string>
#include <string_view>

namespace ra::format {

// What a person sees of the output and the screen.
struct Terminal {
    bool shows_output = false;
    bool shows_screen = false;
    bool color = false;
    bool shares_output = false; // Both go to one file or pipe, as after 2>&1.
    std::size_t (*columns)() = nullptr;
};

// The text format's stderr. On a terminal it wraps dimmed text at words and keeps a status line
// under it; anywhere else it is plain text.
class Screen {
public:
    Screen(Output& output, Terminal terminal) : output_(output), terminal_(terminal) {}

    bool is_terminal() const { return terminal_.shows_screen; }

    void write(std::string_view raw);
    void end_line();
    // Writes a line of its own, which stays.
    void note(std::string_view text);

    // Shows all that was written, and this status under it. An empty one removes the status line.
    void show(std::string_view status);
    void flush() { output_.flush(); }
    bool has_status() const { return !status_.empty(); }
    // Shows a last status, which is not erased.
    void keep_status(std::string_view status);

private:
    void wrap(char32_t code, std::size_t columns);
    void commit(std::string_view line);
    void erase();

    Output& output_;
    Terminal terminal_;
    std::string line_; // On a terminal, the unfinished line is drawn anew each time.
    std::size_t line_width_ = 0;
    std::string status_;
    bool line_drawn_ = false;
    bool mid_line_ = false;
    bool dirty_ = false;
};

} // namespace ra::format
