#pragma once

#include "base/time.hpp"
#include "chat/diagnostics.hpp"
#include "cli/options.hpp"
#include "os/descriptor.hpp"

#include <array>
#include <bitset>
#include <string_view>

namespace ra::cli {

enum class Status : std::uint8_t {
    done,
    differs,
    usage,
    io,
    malformed,
    error,
    incomplete,
    stalled
};
enum class Result : std::uint8_t { changed, unchanged, skipped, failed };

// One line on stderr, with no control character in it.
void print_error(std::string_view message);

std::string describe(const chat::Diagnostic& diagnostic, std::string_view name);

// Whether a verdict makes its input a failure. In a fixture, a recorded error or a cut does not.
bool counts(chat::Verdict verdict, bool is_fixture);

// All that a run tells: its stdout, messages, progress, counts and exit status. Only the job whose
// turn it is may use it.
class Report {
public:
    explicit Report(const Options& options);
    ~Report() { clear_progress(); }
    Report(const Report&) = delete;
    Report& operator=(const Report&) = delete;

    void write(std::string_view bytes) { stdout_.write(bytes); }
    const struct stat& stdout_status() const { return stdout_status_; }
    void print_difference(std::string_view text);

    // Prints an input's diagnostics, and adds their statuses.
    void apply(const chat::Diagnostics& diagnostics, std::string_view name, bool is_fixture);
    void note(std::string_view message);
    void fail(std::string_view message);
    void add(Status status) { statuses_.set(static_cast<std::size_t>(status)); }

    // These two tell the user why the modes have changed nothing in the whole run, if that is so.
    void saw_input(const std::string& name, const chat::Progress& progress, bool changed);
    void explain_no_change();

    void begin_files(std::size_t total) { total_ = total; }
    void count(Result result) { ++results_[static_cast<std::size_t>(result)]; }
    std::size_t counted(Result result) const { return results_[static_cast<std::size_t>(result)]; }
    void print_counts();

    bool shows_progress() const { return shows_progress_; }
    void show_progress(std::string_view name, std::uint64_t bytes);
    void clear_progress();

    int exit_status() const;

private:
    const Options& options_;
    os::StandardOutput stdout_;
    struct stat stdout_status_ = stdout_.descriptor.status();
    std::bitset<8> statuses_;
    std::array<std::size_t, 4> results_{};
    std::size_t total_ = 0;
    bool any_change_ = false;
    std::string unchanged_name_; // This input has shown the cause.
    chat::Progress found_;       // This sums up what all inputs have held.
    bool shows_progress_;
    bool progress_shown_ = false;
    Duration next_progress_;
};

} // namespace ra::cli
