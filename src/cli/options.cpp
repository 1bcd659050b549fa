#include "cli/options.hpp"

#include "base/usage_error.hpp"
#include "cli/help.hpp"
#include "os/jobs.hpp"
#include "json/scalars.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace ra::cli {
namespace {

using Text = const std::string&;
using chat::Direction;

// Has a CLI11 validator turn a text into a number, and complains in the user's terms if it cannot.
double to_number(Text text, const CLI::Validator& validator, std::string_view expected) {
    std::string digits(trim(text));
    double number = 0;
    try {
        require(digits.find_first_of("0123456789") < 2 && validator(digits).empty() &&
                    CLI::detail::lexical_cast(digits, number),
                "");
    } catch (const std::exception&) {
        throw UsageError(fmt::format("'{}' is not {}", text, expected));
    }
    return number;
}

Duration to_time(Text text) {
    constexpr double a_year = 365 * 24 * 3600e3;
    const std::map<std::string, double> units{{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
    const bool in_seconds = !text.empty() && is_digit(text.back());
    const double milliseconds = to_number(in_seconds ? text + "s" : text,
                                          CLI::AsNumberWithUnit(units) & CLI::Range(0.0, a_year),
                                          "a time; write it as 250ms, 15s or 3m");
    return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>(milliseconds));
}

std::size_t to_size(Text text) {
    constexpr auto most = static_cast<double>(json::max_text_size);
    return static_cast<std::size_t>(
        std::min(most, to_number(text, CLI::AsSizeValue(false) & CLI::Range(1.0, most + 1),
                                 "a size from 1 to 4GiB, such as 64KiB or 256MiB")));
}

unsigned to_count(Text text, int least, int most) {
    return static_cast<unsigned>(to_number(text, CLI::Range(least, most),
                                           fmt::format("a count from {} to {}", least, most)));
}

std::string format_names() {
    std::string names;
    for (const format::Kind& kind : format::kinds()) {
        names.append(names.empty() ? "" : " ").append(kind.name);
    }
    return names;
}

void set_format(Options& options, Text name) {
    const auto found = std::ranges::find(format::kinds(), lowered(trim(name)), &format::Kind::name);
    require(found != format::kinds().end(),
            fmt::format("'{}' is not a format; {}use one of: {}", name,
                        did_you_mean(name, format_names()), with_commas(format_names())));
    options.format = &*found;
}

void set_fill_text(Options& options, Text text) {
    require(json::is_utf8(text), "the text is not UTF-8");
    options.settings.fill_text = json::escaped(text);
}

void add_ignored(Options& options, Text keys) {
    for (const std::string& key : CLI::detail::split(keys, ',')) {
        require(!trim(key).empty(), "it needs keys with commas between them, such as id,created");
        options.ignored.emplace_back(trim(key));
    }
}

void set_listen(Options& options, Text text) {
    const std::size_t colon = text.rfind(':');
    std::string host = colon == std::string::npos ? "127.0.0.1" : text.substr(0, colon);
    host = host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
    const auto port = parse_count(text.substr(colon + 1));
    require(!host.empty() && port && *port <= 0xFFFF,
            "it needs a port, such as 8080 or 0.0.0.0:8080");
    options.listen = {host, static_cast<std::uint16_t>(port.value_or(0))};
}

constexpr std::string_view modes = "Modes";
constexpr std::string_view files = "Files";
constexpr std::string_view live = "Live streams (TIME is 250ms, 15s or 3m)";
constexpr std::string_view serving = "Serving (with files in place of --upstream, they answer)";
constexpr std::string_view general = "General";

constexpr auto table = std::to_array<Option>({
    {modes, 'd', "duplicate", "", "Same as --response duplicate",
     [](Options& o, Text) { o.settings.response.add("duplicate"); }},
    {modes, 0, "response", "[GLOB=]MODE", "What a client gets; see below",
     [](Options& o, Text rule) { o.settings.response.add(rule); },
     [] { return chat::mode_names(Direction::response); }},
    {modes, 0, "request", "[GLOB=]MODE", "What a server gets; see below",
     [](Options& o, Text rule) { o.settings.request.add(rule); },
     [] { return chat::mode_names(Direction::request); }},
    {modes, 0, "rules", "FILE", "More rules, as: request GLOB=MODE",
     [](Options& o, Text path) { o.rules_files.push_back(path); }},
    {modes, 0, "fill-text", "TEXT", "What +fill writes (one space)", set_fill_text},
    {modes, 'e', "extract", "", "Lift tags and thinking parts out of content",
     [](Options& o, Text) { o.settings.extract = true; }},
    {modes, 0, "tag", "NAME|OPEN...CLOSE", "The one tag to read and write (think)",
     [](Options& o, Text name) { o.settings.tags = chat::Tags(name); }},
    {modes, 0, "starts-open", "", "Content starts inside the thinking block",
     [](Options& o, Text) { o.settings.starts_open = o.settings.extract = true; }},

    {files, 'i', "in-place", "", "Replace each file that changes",
     [](Options& o, Text) { o.in_place = true; }},
    {files, 'o', "output", "PATH", "Write to a file, or to a mirrored tree",
     [](Options& o, Text path) { o.output = path; }},
    {files, 0, "check", "", "Compare with -o, or else with the input",
     [](Options& o, Text) { o.check = true; }},
    {files, 0, "ignore", "KEY[,KEY...]", "Members that may differ, such as id,created",
     add_ignored},
    {files, 'j', "jobs", "N", "Files or parts to work on at once (all cores)",
     [](Options& o, Text count) { o.jobs = to_count(count, 1, 1024); }},
    {files, 0, "pace", "TIME", "Wait between events",
     [](Options& o, Text time) { o.pace = to_time(time); }},

    {live, 0, "first-timeout", "TIME", "Longest silence before the first token",
     [](Options& o, Text time) { o.timeouts.first = to_time(time); }},
    {live, 0, "idle-timeout", "TIME", "Longest silence after the first token",
     [](Options& o, Text time) { o.timeouts.idle = to_time(time); }},
    {live, 0, "token-timeout", "TIME", "Longest wait for a token",
     [](Options& o, Text time) { o.timeouts.token = to_time(time); }},
    {live, 0, "watchdog", "", "Same as --first-timeout 60s --idle-timeout 180s",
     [](Options& o, Text) { o.watchdog = true; }},
    {live, 0, "heartbeat", "TIME", "Write a keep-alive after that much silence",
     [](Options& o, Text time) { o.heartbeat = to_time(time); }},
    {live, 0, "drop-comments", "", "Drop comments, and blocks without data",
     [](Options& o, Text) { o.settings.drop_comments = true; }},
    {live, 'x', "exec", "COMMAND...", "Feed the request to the rest of the line",
     [](Options& o, Text word) { o.command.push_back(word); }},
    {live, 0, "retries", "N", "Ask the upstream again where that is safe",
     [](Options& o, Text count) { o.retries = to_count(count, 0, 1000000); }},

    {serving, 0, "listen", "[HOST:]PORT", "Filter HTTP exchanges, on 127.0.0.1", set_listen},
    {serving, 0, "upstream", "URL", "The base URL that the client had before",
     [](Options& o, Text url) { o.upstream = url; }},
    {serving, 0, "restore", "", "Put back reasoning that the client drops",
     [](Options& o, Text) { o.restore = true; }},
    {serving, 0, "record", "DIR", "Keep each exchange as DIR/0001.http",
     [](Options& o, Text folder) { o.record = folder; }},

    {general, 'f', "format", "FORMAT", "What to write; see below", set_format, format_names},
    {general, 0, "max-size", "SIZE", "Largest event, record or cassette (256MiB)",
     [](Options& o, Text size) { o.settings.max_size = to_size(size); }},
    {general, 0, "no-fail", "", "Exit 0 in place of 4, 5 and 6",
     [](Options& o, Text) { o.no_fail = true; }},
    {general, 'q', "quiet", "", "Report only statuses 2 and 3",
     [](Options& o, Text) { o.quiet = true; }},
    {general, 'h', "help", "", "Show this help", [](Options& o, Text) { o.answer = help(); }},
    {general, 0, "version", "", "Show the version",
     [](Options& o, Text) { o.answer = "reasoning-alias " RA_VERSION "\n"; }},
    {general, 0, "completions", "SHELL", "Write the completions for bash, fish or zsh",
     [](Options& o, Text shell) { o.answer = completions(shell); },
     [] { return std::string("bash fish zsh"); }},
});

} // namespace

std::span<const Option> option_table() { return table; }

std::string option_names() {
    std::string names;
    for (const Option& option : table) {
        names.append(names.empty() ? "--" : " --").append(option.name);
    }
    return names;
}

std::size_t Options::threads() const {
    // What a person watches, or a client gets in time, comes from one input after another.
    if (format->uses_screen || pace) {
        return 1;
    }
    return jobs ? *jobs : command.empty() ? os::usable_cores() : 1;
}

} // namespace ra::cli
