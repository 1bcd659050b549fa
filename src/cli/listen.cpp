#include "cli/listen.hpp"

#include "cli/inputs.hpp"
#include "os/signals.hpp"
#include "serve/server.hpp"

namespace ra::cli {

int listen([[maybe_unused]] const Options& options) {
#ifdef RA_LISTEN
    Report report(options);
    std::vector<std::string> files;
    for (const Input& input :
         options.upstream ? std::vector<Input>() : list_inputs(options, report).files) {
        if (!input.walked || !input.is_source_or_prose()) {
            files.push_back(input.path);
        }
    }
    const auto log = [&](std::string_view line, bool is_failure) {
        if (is_failure || !options.quiet) {
            print_error(line);
        }
    };
    if (report.exit_status() == 0) {
        serve::run(options, files, log, [](serve::Summary summary) {
            os::exit_at_once(static_cast<int>(summary.failed_to_record   ? Status::io
                                              : summary.missed_recording ? Status::differs
                                                                         : Status::done));
        });
    }
    return report.exit_status();
#else
    throw os::Error("this build cannot listen: it was made without Boost.Beast and libcurl");
#endif
}

} // namespace ra::cli
