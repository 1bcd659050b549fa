#pragma once

#include "cli/file_target.hpp"
#include "cli/pump.hpp"
#include "cli/replay.hpp"
#include "cli/report.hpp"

#include <memory>

namespace ra::cli {

// Takes one input after another from its source to its destination, with one filter for all.
class Runner {
public:
    Runner(const Options& options, Report& report);

    Result run(const Input& input);
    void print_difference(std::string_view text);

private:
    Result deliver(const Input& input);
    bool filter_file(const Input& input, const os::Descriptor& source, const struct stat& status);
    Result conclude(const Input& input, bool is_recording);

    const Options& options_;
    Report& report_;
    os::DescriptorSink stdout_;
    struct stat stdout_status_;
    Output output_;
    std::unique_ptr<Sink> screen_sink_;
    Output screen_output_;
    std::unique_ptr<format::View> view_;
    filter::Filter filter_;
    FileTarget target_;
    Pump pump_;
    std::optional<Replay> replay_;
};

} // namespace ra::cli
