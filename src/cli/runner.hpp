#pragma once

#include "cli/destination.hpp"
#include "cli/pump.hpp"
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
    // Each says whether the input failed, or nothing if it is to be skipped.
    std::optional<bool> filter_file(const Input& input, const io::Descriptor& source,
                                    const struct stat& status);
    std::optional<bool> replay_request(const Input& input, const io::Descriptor& source,
                                       bool regular);

    Result deliver(const Input& input);
    bool try_command(const Input& input, Request& request, bool may_retry);
    void start_view(const Input& input, bool live);
    void finish_view();

    const Options& options_;
    Report& report_;
    io::DescriptorSink stdout_;
    struct stat stdout_status_;
    Output output_;
    std::unique_ptr<Sink> screen_sink_;
    Output screen_output_;
    std::unique_ptr<view::View> view_;
    filter::Filter filter_;
    Destination destination_;
    Pump pump_;
    chat::Settings request_settings_;
    std::optional<filter::Filter> request_filter_;
    bool ignored_request_ = false; // on the last try
};

} // namespace ra::cli
