#include "cli/terminal.hpp"

#include "os/signals.hpp"

#include <unistd.h>

#include <clocale>
#include <cstdlib>

namespace ra::cli {
namespace {

std::string_view environment(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

} // namespace

format::Terminal find_terminal(const Options& options) {
    if (!options.format->uses_screen) {
        return {};
    }
    const os::Descriptor output(STDOUT_FILENO, "<stdout>");
    const os::Descriptor errors(STDERR_FILENO, "<stderr>");
    const bool screen = !options.quiet && errors.is_terminal() && environment("TERM") != "dumb";
    if (screen) {
        static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8")); // wcwidth() needs this.
    }
    const bool to_stdout = !options.works_on_files();
    return {.shows_output = to_stdout && output.is_terminal(),
            .shows_screen = screen,
            .color = screen && environment("NO_COLOR").empty(),
            .shares_output = to_stdout && !screen && !options.quiet &&
                             os::same_file(output.status(), errors.status()),
            .columns = [] { return os::terminal_columns(STDERR_FILENO); }};
}

void ScreenSink::write(std::string_view bytes) {
    if (const os::Descriptor errors(STDERR_FILENO, "<stderr>"); !quiet_) {
        // On a terminal, all that the screen writes ends its line, except for a status.
        os::status_line_shown =
            !bytes.ends_with('\n') && !bytes.ends_with("\x1b[K") && errors.is_terminal();
        errors.write(bytes);
    }
}

} // namespace ra::cli
