#include "cli/views.hpp"

#include "format/events.hpp"
#include "format/json.hpp"
#include "format/summary.hpp"
#include "format/text.hpp"
#include "os/descriptor.hpp"
#include "os/signals.hpp"

#include <unistd.h>

#include <clocale>
#include <cstdlib>

namespace ra::cli {
namespace {

class ScreenSink final : public Sink {
public:
    explicit ScreenSink(bool quiet) : quiet_(quiet) {}

    void write(std::string_view bytes) override {
        if (!quiet_) {
            // On a terminal, all that the screen writes ends its line, but for a status.
            os::leftovers.status_line =
                !bytes.ends_with('\n') && !bytes.ends_with("\x1b[K") && stderr_.is_terminal();
            stderr_.write(bytes);
        }
    }

private:
    os::Descriptor stderr_{STDERR_FILENO, "<stderr>"};
    bool quiet_;
};

std::string_view environment(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool is_screen(const Options& options) {
    return !options.quiet && isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
}

// After 2>&1, one buffer keeps reasoning and answer in order, with no flush between them.
bool shares_stdout(const Options& options) {
    struct stat out {};
    struct stat error {};
    return !options.quiet && !options.works_on_files() && fstat(STDOUT_FILENO, &out) == 0 &&
           fstat(STDERR_FILENO, &error) == 0 && os::same_file(out, error) && !is_screen(options);
}

format::Screen::Traits screen_traits(const Options& options) {
    const bool terminal = is_screen(options);
    if (terminal) {
        static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8")); // for the widths of characters
    }
    return {terminal, terminal && environment("NO_COLOR").empty(),
            [] { return os::terminal_columns(STDERR_FILENO); }};
}

} // namespace

std::unique_ptr<Sink> make_screen_sink(const Options& options) {
    return std::make_unique<ScreenSink>(options.quiet);
}

std::unique_ptr<format::View> make_view(const Options& options, Output& output, Output& screen) {
    switch (options.format) {
    case Format::json:
        return std::make_unique<format::Json>(options.settings, output);
    case Format::text:
        // A pipe may end at a terminal too, but what it carries has to be exact.
        return std::make_unique<format::Text>(
            output, isatty(STDOUT_FILENO) != 0 && !options.works_on_files(),
            format::Screen(shares_stdout(options) ? output : screen, screen_traits(options)));
    case Format::events:
        return std::make_unique<format::Events>(output);
    case Format::summary:
        return std::make_unique<format::Summary>(output);
    case Format::wire:
        break;
    }
    return nullptr;
}

} // namespace ra::cli
