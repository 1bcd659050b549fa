#include "cli/options.hpp"

#include "base/usage_error.hpp"
#include "io/descriptor.hpp"
#include "json/document.hpp"
#include "json/scalars.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ra::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 5> format_names{"wire", "json", "text", "events", "summary"};

constexpr std::string_view examples = R"(
Exit status: 0 done, 1 --check found a difference, 2 usage, 3 cannot read, write
or start, 4 input not understood, 5 upstream error, 6 incomplete, 7 timed out.

Examples:
  curl -sSN "$URL" --json @request.json | reasoning-alias --duplicate
  reasoning-alias --request 'deepseek*=reasoning_content+fill' < request.json
  reasoning-alias --response reasoning -i tests/cassettes/
  reasoning-alias -d recorded/ -o golden/ --check
  reasoning-alias -f text --watchdog --retries 2 request.json \
      --exec curl -sSN --json @- "$URL"
)";

// Values as they were typed, for those that need more than CLI11's own conversion.
struct Typed {
    std::vector<std::string> request, response, rules;
    std::optional<std::string> tag, fill_text, format, max_size, retries;
    std::optional<std::string> pace, first_timeout, idle_timeout, token_timeout, heartbeat;
    bool watchdog = false;
};

// Declares each option, once. The help comes from here, and tests hold the manual to it.
class CommandLine {
public:
    CommandLine(Options& options, Typed& typed) {
        app.set_help_flag("-h,--help", "Show this help")->group(general);
        app.set_version_flag("--version", "reasoning-alias " RA_VERSION, "Show the version")
            ->group(general);
        app.allow_extras();

        group_ = "Modes";
        duplicate = flag("-d,--duplicate", duplicate_, "Same as --response duplicate");
        response =
            list("--response", "[GLOB=]MODE", typed.response, "What a client gets; see below");
        list("--request", "[GLOB=]MODE", typed.request, "What a server gets; see below");
        list("--rules", "FILE", typed.rules, "More rules, as: request GLOB=MODE");
        value("--fill-text", "TEXT", typed.fill_text, "What +fill writes (one space)");
        flag("-e,--extract", options.settings.extract,
             "Lift tags and thinking parts out of content");
        value("--tag", "NAME", typed.tag, "The one tag to read and write (think)");
        flag("--starts-open", options.settings.starts_open,
             "Content starts inside the thinking block");

        group_ = "Files";
        flag("-i,--in-place", options.in_place, "Replace each file that changes");
        value("-o,--output", "PATH", options.output, "Write to a file, or to a mirrored tree");
        flag("--check", options.check, "Compare with -o, or else with the input");
        value("--pace", "TIME", typed.pace, "Wait between events");

        group_ = "Live streams (TIME is 250ms, 15s or 3m)";
        value("--first-timeout", "TIME", typed.first_timeout,
              "Longest silence before the first token");
        value("--idle-timeout", "TIME", typed.idle_timeout, "Longest silence after it");
        value("--token-timeout", "TIME", typed.token_timeout, "Longest wait for a token");
        flag("--watchdog", typed.watchdog, "--first-timeout 60s --idle-timeout 180s");
        value("--heartbeat", "TIME", typed.heartbeat, "Write a keep-alive after that much silence");
        flag("--drop-comments", options.drop_comments, "Drop comments, and blocks without data");
        value("-x,--exec", "COMMAND...", exec_, "Feed the request to the rest of the line");
        value("--retries", "N", typed.retries, "Run it again where that is safe");

        group_ = general;
        value("-f,--format", "FORMAT", typed.format, "wire, json, text, events or summary");
        value("--max-size", "SIZE", typed.max_size, "Largest event, record or cassette (256MiB)");
        flag("--no-fail", options.no_fail, "Exit 0 in place of 4, 5 and 6");
        flag("-q,--quiet", options.quiet, "Report only statuses 2 and 3");
    }

    // Written here, since CLI11's own layout differs from one version to the next.
    std::string help() const {
        std::string text(short_usage.substr(0, short_usage.find('\n') + 1));
        text += "Puts a model's reasoning where the receiver looks for it. Other bytes stay.\n";
        std::vector<std::string> groups = app.get_groups();
        std::rotate(groups.begin(), groups.begin() + 1, groups.end()); // --help was declared first
        for (const std::string& group : groups) {
            text += fmt::format("\n{}:\n", group);
            for (const CLI::Option* option : app.get_options(
                     [&](const CLI::Option* each) { return each->get_group() == group; })) {
                const auto& letters = option->get_snames();
                text += fmt::format(
                    "  {:4}{:24} {}\n", letters.empty() ? "" : "-" + letters.front() + ",",
                    "--" + option->get_lnames().front() + " " + option->get_option_text(),
                    option->get_description());
            }
        }
        return text + fmt::format("\nResponse modes: {}\nRequest modes:  {}\n"
                                  "After a rename: +only; in requests also +fill or +fill-all\n{}",
                                  mode_names(chat::Direction::response),
                                  mode_names(chat::Direction::request), examples);
    }

    CLI::App app{"", "reasoning-alias"};
    const CLI::Option* duplicate;
    const CLI::Option* response;

private:
    static constexpr const char* general = "General";

    CLI::Option* flag(const char* names, bool& target, const char* description) {
        return app.add_flag(names, target, description)->group(group_)->disable_flag_override();
    }
    CLI::Option* option(const char* names, const char* value_name, CLI::callback_t take,
                        const char* description) {
        return app.add_option(names, std::move(take), description)
            ->option_text(value_name)
            ->group(group_)
            ->take_all();
    }
    void value(const char* names, const char* value_name, std::optional<std::string>& target,
               const char* description) {
        option(
            names, value_name,
            [&target](const CLI::results_t& given) { return (target = given.back()).has_value(); },
            description);
    }
    CLI::Option* list(const char* names, const char* value_name, std::vector<std::string>& target,
                      const char* description) {
        return option(
            names, value_name,
            [&target](const CLI::results_t& given) { return !(target = given).empty(); },
            description);
    }

    std::string group_;
    bool duplicate_ = false;
    std::optional<std::string> exec_;
};

void require(bool holds, std::string_view complaint) {
    if (!holds) {
        throw UsageError(std::string(complaint));
    }
}

// The command's words are its own, and what follows "--" is files, so CLI11 sees neither.
void split_off_tail(std::vector<std::string>& arguments, const CLI::App& app, Options& options) {
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (*word == "--") {
            options.operands.assign(word + 1, arguments.end());
            arguments.erase(word, arguments.end());
            return;
        }
        const bool in_cluster = word->starts_with('-') &&
                                word->find_first_not_of("deiq", 1) == word->size() - 1 &&
                                word->ends_with('x');
        if (*word == "--exec" || word->starts_with("--exec=") || in_cluster) {
            options.command.assign(word + (word + 1 != arguments.end() && word[1] == "--" ? 2 : 1),
                                   arguments.end());
            if (word->starts_with("--exec=")) {
                options.command.insert(options.command.begin(), word->substr(word->find('=') + 1));
            }
            require(!options.command.empty(), "--exec needs a command");
            word->pop_back();
            arguments.erase(in_cluster && word->size() > 1 ? word + 1 : word, arguments.end());
            return;
        }
        // CLI11 would take the next word for the value of "--name=".
        if (word->starts_with("--") && word->find('=') == word->size() - 1) {
            word->pop_back();
            word = arguments.emplace(word + 1) - 1;
        }
        const CLI::Option* const option =
            word->starts_with('-') ? app.get_option_no_throw(*word) : nullptr;
        if (option != nullptr && !option->get_option_text().empty() &&
            word + 1 != arguments.end()) {
            ++word;
        }
    }
}

template <class Step> void for_option(std::string_view name, Step step) {
    try {
        step();
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", name, error.what()));
    }
}

void read_modes(const CommandLine& line, const Typed& typed, chat::Settings& settings) {
    auto response = typed.response.begin();
    for (const CLI::Option* option : line.app.parse_order()) {
        if (option == line.duplicate || option == line.response) {
            for_option("--response", [&] {
                settings.response.add(option == line.duplicate ? "duplicate" : *response++);
            });
        }
    }
    for (const std::string& rule : typed.request) {
        for_option("--request", [&] { settings.request.add(rule); });
    }
    for (const std::string& path : typed.rules) {
        chat::add_rules_file(path, io::Descriptor::open(path).read_all(), settings.request,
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
    const std::optional<Duration> time = live::parse_time(*text);
    require(time.has_value(),
            fmt::format("{}: '{}' is not a time; write it as 250ms, 15s or 3m", name, *text));
    return time == Duration() ? std::nullopt : time;
}

std::size_t read_size(const std::string& text) {
    std::string bytes = text;
    try {
        CLI::AsSizeValue(false)(bytes);
    } catch (const CLI::ValidationError&) {
        bytes.clear();
    }
    const std::uint64_t size = parse_count(bytes).value_or(0);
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
    Typed typed;
    CommandLine line(options, typed);
    split_off_tail(arguments, line.app, options);
    std::ranges::reverse(arguments);
    try {
        line.app.parse(arguments);
    } catch (const CLI::CallForHelp&) {
        options.answer = line.help();
        return options;
    } catch (const CLI::CallForVersion& version) {
        options.answer = fmt::format("{}\n", version.what());
        return options;
    } catch (const CLI::Error& error) {
        throw UsageError(error.what());
    }
    // Operands are CLI11's leftovers, since as its positionals a folder "[id]" would read as a
    // list.
    const std::vector<std::string> operands = line.app.remaining();
    for (const std::string& word : operands) {
        require(word == "-" || !word.starts_with('-'),
                fmt::format("unknown option {}; see --help", word.substr(0, word.find('='))));
    }
    options.operands.insert(options.operands.begin(), operands.begin(), operands.end());
    read_modes(line, typed, options.settings);
    read_values(typed, options);
    check_combination(options);
    if (options.output == "-" && !options.check) {
        options.output.reset();
    }
    return options;
}

} // namespace ra::cli
