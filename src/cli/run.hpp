#pragma once

#include <string>
#include <vector>

namespace ra::cli {

// The program: takes the arguments after its name, and returns its exit status.
int run(std::vector<std::string> arguments);

} // namespace ra::cli
