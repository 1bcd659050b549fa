#pragma once

#include "cli/drivers.hpp"
#include "cli/file_target.hpp"
#include "cli/report.hpp"
#include "cli/terminal.hpp"
#include "os/jobs.hpp"

namespace ra::cli {

// Takes one input after another from its source to its target. Each thread has one of these.
class Runner final : private Sink {
public:
    Runner(const Options& options, Report& report);

    // All that goes to stdout or to the report waits for the turn.
    Result run(const Input& input, os::Turn& turn);

private:
    Result deliver(const Input& input);
    Result filter_file(const Input& input, const os::Descriptor& source, const struct stat& status);
    Result run_command(const Input& input, const os::Descriptor& source, bool regular);
    Result conclude(bool failed, bool is_good);
    bool apply(const chat::Diagnostics& diagnostics, std::string name, bool is_fixture);
    void note(std::string message);
    void show_progress(const Input& input, std::uint64_t bytes, exchange::Next& next);
    void write(std::string_view bytes) override;

    const Options& options_;
    Report& report_;
    ScreenSink screen_{options_.quiet};
    exchange::Exchange exchange_;
    std::optional<FileTarget> target_;
    os::Turn* turn_ = nullptr;
    std::size_t bytes_waiting_ = 0;
};

} // namespace ra::cli
