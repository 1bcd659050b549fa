#pragma once

#include "serve/options.hpp"

namespace ra::serve {

struct Summary {
    bool missed_recording = false;
    bool failed_to_record = false;
};

// Listens until a signal comes, and calls `leave`, which must end the process: threads may still
// be waiting for their clients. Throws UsageError or os::Error if it cannot start.
void run(const Options& options, const std::vector<std::string>& recordings, const Log& log,
         void (*leave)(Summary));

} // namespace ra::serve
