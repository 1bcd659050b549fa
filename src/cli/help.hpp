#pragma once

// The help and the shells' completions, which are all made from the table of options.

#include <string>
#include <string_view>

namespace ra::cli {

inline constexpr std::string_view short_usage =
    "Usage: reasoning-alias [OPTIONS] [FILE|DIR ...] [--exec COMMAND ARG ...]\n"
    "  curl -sSN \"$URL\" --json @request.json | reasoning-alias --duplicate\n"
    "  reasoning-alias --request reasoning_content < request.json\n"
    "See reasoning-alias --help.\n";

std::string help();

// Throws UsageError for an unknown shell.
std::string completions(std::string_view shell);

} // namespace ra::cli
