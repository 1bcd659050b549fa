#pragma once

#include "cli/options.hpp"

namespace ra::cli {

// Takes the arguments after the program's name. Throws UsageError, or os::Error for a rules file.
Options parse_options(std::vector<std::string> arguments);

} // namespace ra::cli
