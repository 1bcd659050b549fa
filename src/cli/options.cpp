#include "cli/options.hpp"

#include "base/usage_error.hpp"
#include "cli/command_line.hpp"
#include "os/descriptor.hpp"
#include "json/document.hpp"
#include "json/scalars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ra::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 5> format_names{"wire", "json", "text", "events", "summary"};

template <class Step> void for_option(std::string_view name, Step step) {
    try {
        step();
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", name, error.what()));
    }
}

void read_modes(const Typed& typed, chat::Settings& settings) {
    for (const std::string& rule : typed.response) {
        for_option("--response", [&] { settings.response.add(rule); });
    }
    for (const std::string& rule : typed.request) {
        for_option("--request", [&] { settings.request.add(rule); });
    }
    for (const std::string& path : typed.rules) {
        chat::add_rules_file(path, os::Descriptor::open(path).read_all(), settings.request,
                             settings.response);
    }
    if (typed.tag) {
        for_option("--tag", [&] { settings.tags = chat::Tags(*typed.tag); });
    }
    if (typed.fill_text) {
        require(json::is_utf8(*typed.fill_text), "--fill-text: the text is not UTF-8");
        settings.fill_text = json::escaped(*typed.fill_text);
    }
    settings.extract = settings.extract || settings.starts_open;
    if (settings.extract && settings.request.empty() && settings.response.empty()) {
        settings.response.add("duplicate");
    }
}

// Zero turns a time off.
std::optional<Duration> read_time(std::string_view name, const std::optional<std::string>& text,
                                  std::optional<Duration> usual = std::nullopt) {
    if (!text) {
        return usual;
    }
    const std::optional<Duration> time = exchange::parse_time(*text);
    require(time.has_value(),
            fmt::format("{}: '{}' is not a time; write it as 250ms, 15s or 3m", name, *text));
    return time == Duration() ? std::nullopt : time;
}

std::size_t read_size(const std::string& text) {
    const std::uint64_t size = parse_size(text).value_or(0);
    require(size > 0 && size <= json::max_text_size + 1,
            fmt::format("--max-size: '{}' is not a size from 1 to 4GiB, such as 64KiB or 256MiB",
                        text));
    return std::min<std::size_t>(size, json::max_text_size);
}

void read_values(const Typed& typed, Options& options) {
    if (typed.format) {
        const auto* const found = std::ranges::find(format_names, lowered(trim(*typed.format)));
        require(found != format_names.end(),
                fmt::format(
                    "--format: '{}' is not a format; use one of: wire, json, text, events, summary",
                    *typed.format));
        options.format = static_cast<Format>(found - format_names.begin());
    }
    options.settings.read_only = options.format != Format::wire;
    options.settings.shows_text =
        options.format == Format::text || options.format == Format::events;
    if (typed.max_size) {
        options.settings.max_size = read_size(*typed.max_size);
    }
    if (typed.retries) {
        const auto retries = parse_count(trim(*typed.retries));
        require(retries && *retries <= 1000000,
                fmt::format("--retries: '{}' is not a count", *typed.retries));
        require(!options.command.empty(),
                "--retries needs --exec, since a pipe cannot be run again");
        options.retries = static_cast<unsigned>(retries.value_or(0));
    }
    const auto usual = [](bool applies, Duration time) {
        return applies ? std::optional(time) : std::nullopt;
    };
    options.timeouts = {
        read_time("--first-timeout", typed.first_timeout, usual(typed.watchdog, 60s)),
        read_time("--idle-timeout", typed.idle_timeout, usual(typed.watchdog, 180s)),
        read_time("--token-timeout", typed.token_timeout)};
    options.timeouts.first_is_for_streams = !typed.first_timeout;
    options.heartbeat =
        read_time("--heartbeat", typed.heartbeat, usual(options.format == Format::events, 15s));
    options.pace = read_time("--pace", typed.pace);
}

void check_combination(const Options& options) {
    const bool changes = options.settings.change_anything() || options.drop_comments;
    require(options.output != "", "-o needs a path");
    if (options.in_place) {
        require(!options.output && !options.check, "-i cannot go with -o or --check");
        require(options.command.empty(),
                "-i cannot go with --exec: the response would replace the request");
        require(options.format == Format::wire,
                "-i takes only --format wire: any other would destroy the recording");
        require(!options.settings.starts_open,
                "-i cannot go with --starts-open: a second run would take answers for reasoning");
        require(changes, "-i needs a mode, such as -d or --request reasoning");
        require(!options.operands.empty() && std::ranges::count(options.operands, "-") == 0,
                "-i needs files, and cannot replace stdin");
    } else if (options.check && !options.output) {
        require(options.command.empty() && options.format == Format::wire,
                "--check needs -o here, to name the golden files");
        require(changes, "--check needs a mode, or -o to name the golden files");
    }
}

} // namespace

Options parse_options(std::vector<std::string> arguments) {
    Options options;
    const Typed typed = read_command_line(std::move(arguments), options);
    if (!options.answer.empty()) {
        return options;
    }
    read_modes(typed, options.settings);
    read_values(typed, options);
    check_combination(options);
    if (options.output == "-" && !options.check) {
        options.output.reset();
    }
    return options;
}

} // namespace ra::cli
