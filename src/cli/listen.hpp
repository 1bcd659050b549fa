#pragma once

#include "cli/options.hpp"

namespace ra::cli {

// Runs --listen, and ends the process when that is over. It returns a status only if it cannot
// start.
int listen(const Options& options);

} // namespace ra::cli
