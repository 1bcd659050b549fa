#include "cli/report.hpp"

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "cli/notes.hpp"
#include "os/descriptor.hpp"
#include "os/signals.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <numeric>

namespace ra::cli {
namespace {

using namespace std::chrono_literals;
using chat::Verdict;

// If stderr fails, there is nowhere to say so.
void write_stderr(std::string_view text) {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

Status status_of(Verdict verdict) {
    constexpr std::array statuses{Status::done, Status::malformed, Status::incomplete,
                                  Status::error, Status::stalled};
    return statuses[static_cast<std::size_t>(verdict)];
}

} // namespace

void print_error(std::string_view message) {
    write_stderr(fmt::format("reasoning-alias: {}\n", printable(masked(message))));
}

std::string describe(const chat::Diagnostic& diagnostic, std::string_view name) {
    return fmt::format("{}:{}: {}{}", name, diagnostic.line, diagnostic.message,
                       diagnostic.count > 1 ? fmt::format(" ({} times)", diagnostic.count) : "");
}

bool counts(Verdict verdict, bool is_fixture) {
    return verdict != Verdict::ok &&
           !(is_fixture && (verdict == Verdict::error || verdict == Verdict::incomplete));
}

Report::Report(const Options& options)
    : options_(options),
      shows_progress_(options.works_on_files() && !options.quiet && !options.format->uses_screen &&
                      isatty(STDERR_FILENO) != 0),
      next_progress_(os::now() + 1s) {}

void Report::print_difference(std::string_view text) {
    clear_progress();
    add(Status::differs);
    write(text);
}

void Report::apply(const chat::Diagnostics& diagnostics, std::string_view name, bool is_fixture) {
    for (const chat::Diagnostic& diagnostic : diagnostics.all()) {
        const Verdict verdict = diagnostic.verdict;
        if (!is_fixture || counts(verdict, true) || diagnostic.message == chat::cut_json_message) {
            note(describe(diagnostic, name));
        }
        if (counts(verdict, is_fixture) && (!options_.no_fail || verdict == Verdict::stalled)) {
            add(status_of(verdict));
        }
    }
}

void Report::note(std::string_view message) {
    if (!options_.quiet) {
        clear_progress();
        print_error(message);
    }
}

void Report::fail(std::string_view message) {
    clear_progress();
    print_error(message);
    add(Status::io);
}

void Report::saw_input(const std::string& name, const chat::Progress& progress, bool changed) {
    if ((any_change_ = any_change_ || changed)) {
        return;
    }
    const std::string before = cause_of_no_change(options_.settings, found_);
    found_.has_request = found_.has_request || progress.has_request;
    found_.has_response = found_.has_response || progress.has_response;
    found_.has_unread_tags = found_.has_unread_tags || progress.has_unread_tags;
    found_.other_api = found_.other_api.empty() ? progress.other_api : found_.other_api;
    unchanged_name_ =
        cause_of_no_change(options_.settings, found_) != before ? name : unchanged_name_;
}

void Report::explain_no_change() {
    if (const std::string cause = cause_of_no_change(options_.settings, found_);
        !any_change_ && !cause.empty()) {
        note(fmt::format("{}:1: note: nothing changed: {}", unchanged_name_, cause));
    }
}

void Report::print_counts() {
    note(fmt::format("{} changed, {} unchanged, {} skipped, {} failed", counted(Result::changed),
                     counted(Result::unchanged), counted(Result::skipped),
                     counted(Result::failed)));
}

void Report::show_progress(std::string_view name, std::uint64_t bytes) {
    if (!shows_progress_ || os::now() < next_progress_) {
        return;
    }
    next_progress_ = os::now() + 100ms;
    const std::size_t done = std::accumulate(results_.begin(), results_.end(), std::size_t{0});
    std::string line = fmt::format("{}/{} files{}: ", done, total_,
                                   bytes >> 20 > 0 ? fmt::format(", {} MiB", bytes >> 20) : "");
    line += printable(name.substr(name.rfind('/') + 1));
    // No character is wider than its bytes are many, so this fits.
    os::status_line_shown = progress_shown_ = true;
    write_stderr(
        "\r" + printable(line, std::max<std::size_t>(os::terminal_columns(STDERR_FILENO), 16) - 8) +
        "\x1b[K");
}

void Report::clear_progress() {
    if (std::exchange(progress_shown_, false)) {
        write_stderr("\r\x1b[K");
        os::status_line_shown = false;
    }
}

int Report::exit_status() const {
    using enum Status;
    for (const Status status : {io, stalled, error, incomplete, malformed, differs}) {
        if (statuses_[static_cast<std::size_t>(status)]) {
            return static_cast<int>(status);
        }
    }
    return 0;
}

} // namespace ra::cli
