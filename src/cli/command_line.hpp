#pragma once

#include "cli/options.hpp"

#include <optional>
#include <string>
#include <vector>

namespace ra::cli {

// The values of a command line as they were typed, still to be understood and checked.
struct Typed {
    std::vector<std::string> request, response, rules;
    std::optional<std::string> tag, fill_text, format, max_size, retries;
    std::optional<std::string> pace, first_timeout, idle_timeout, token_timeout, heartbeat;
    bool watchdog = false;
};

// Sets the options that need no more than that (flags, paths, the command, the answer to --help)
// and returns the rest. Throws UsageError.
Typed read_command_line(std::vector<std::string> arguments, Options& options);

// "4096", "64KiB" or "1M", all in powers of 1024.
std::optional<std::uint64_t> parse_size(std::string text);

} // namespace ra::cli
