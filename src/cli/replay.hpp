#pragma once

#include "cli/inputs.hpp"
#include "cli/pump.hpp"
#include "cli/report.hpp"

namespace ra::cli {

// --exec: sends a request to the command, and again for as long as that is asked for and safe.
class Replay {
public:
    Replay(const Options& options, Report& report, Pump& pump);

    // False if the input turns out to be no request, and is skipped.
    bool run(const Input& input, const os::Descriptor& source, bool regular);
    // After run(): tells what was wrong with the request and the last response, and whether any
    // was.
    bool apply(const Input& input);

    chat::Verdict request_verdict() const {
        return request_filter_.pipeline().diagnostics().verdict();
    }

private:
    bool try_once(const Input& input, Request& request, bool may_retry);

    const Options& options_;
    Report& report_;
    Pump& pump_;
    chat::Settings request_settings_;
    filter::Filter request_filter_;
    bool ignored_request_ = false; // on the last try
};

} // namespace ra::cli
