#pragma once

#include "chat/settings.hpp"
#include "exchange/watchdog.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ra::cli {

enum class Format : std::uint8_t { wire, json, text, events, summary };

// A command line that has been read and found sound.
struct Options {
    chat::Settings settings;
    Format format = Format::wire;
    std::vector<std::string> operands;

    bool in_place = false;
    bool check = false;
    std::optional<std::string> output;
    std::optional<Duration> pace;

    exchange::Timeouts timeouts;
    std::optional<Duration> heartbeat;
    bool drop_comments = false;
    std::vector<std::string> command;
    unsigned retries = 0;

    bool no_fail = false;
    bool quiet = false;

    // The help or the version, if that is all that was asked for.
    std::string answer;

    bool works_on_files() const { return in_place || check || output; }
};

// Takes the arguments after the program's name. Throws UsageError, or io::Error for a rules file.
Options parse_options(std::vector<std::string> arguments);

inline constexpr std::string_view short_usage =
    "Usage: reasoning-alias [OPTIONS] [FILE|DIR ...] [--exec COMMAND ARG ...]\n"
    "  curl -sSN \"$URL\" --json @request.json | reasoning-alias --duplicate\n"
    "  reasoning-alias --request reasoning_content < request.json\n"
    "See reasoning-alias --help.\n";

} // namespace ra::cli
