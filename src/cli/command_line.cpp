#include "cli/command_line.hpp"

#include "base/text.hpp"
#include "base/usage_error.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace ra::cli {
namespace {

using Words = std::vector<std::string>;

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

// Where the x is in -x, -dx or -dxcurl.
std::optional<std::size_t> find_exec_letter(std::string_view word) {
    const std::size_t at = word.find_first_not_of("deiq", 1);
    return word.starts_with('-') && at < word.size() && word[at] == 'x' ? std::optional(at)
                                                                        : std::nullopt;
}

Words take_command(Words& arguments, Words::iterator word) {
    const std::size_t letter = find_exec_letter(*word).value_or(0);
    const std::size_t attached = letter > 0 ? letter + 1 : std::string_view("--exec=").size();
    Words command(word + 1, arguments.end());
    if (attached < word->size()) {
        command.insert(command.begin(), word->substr(attached));
    } else if (!command.empty() && command.front() == "--") {
        command.erase(command.begin());
    }
    require(!command.empty(), "--exec needs a command");
    word->resize(letter);
    arguments.erase(letter > 1 ? word + 1 : word, arguments.end());
    return command;
}

// The command's words are its own, and what follows "--" is files, so CLI11 sees neither.
void split_off_tail(Words& arguments, const CLI::App& app, Options& options) {
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (*word == "--") {
            options.operands.assign(word + 1, arguments.end());
            arguments.erase(word, arguments.end());
            return;
        }
        if (*word == "--exec" || word->starts_with("--exec=") || find_exec_letter(*word)) {
            options.command = take_command(arguments, word);
            return;
        }
        // CLI11 would take the next word for the value of "--name=".
        if (word->starts_with("--") && word->find('=') == word->size() - 1) {
            word->pop_back();
            word = arguments.emplace(word + 1) - 1;
        }
        const CLI::Option* const option =
            word->starts_with('-') ? app.get_option_no_throw(*word) : nullptr;
        if (option != nullptr && !option->get_option_text().empty()) {
            require(word + 1 != arguments.end(),
                    fmt::format("{} needs a value: {}", *word, option->get_option_text()));
            ++word;
        }
    }
}

} // namespace

Typed read_command_line(Words arguments, Options& options) {
    Typed typed;
    CommandLine line(options, typed);
    split_off_tail(arguments, line.app, options);
    std::ranges::reverse(arguments);
    try {
        line.app.parse(arguments);
    } catch (const CLI::CallForHelp&) {
        options.answer = line.help();
        return {};
    } catch (const CLI::CallForVersion& version) {
        options.answer = fmt::format("{}\n", version.what());
        return {};
    } catch (const CLI::Error& error) {
        throw UsageError(error.what());
    }
    // Operands are CLI11's leftovers, since as its positionals a folder "[id]" would read as a
    // list.
    const Words operands = line.app.remaining();
    for (const std::string& word : operands) {
        require(word == "-" || !word.starts_with('-'),
                fmt::format("unknown option {}; see --help", word.substr(0, word.find('='))));
    }
    options.operands.insert(options.operands.begin(), operands.begin(), operands.end());

    // Rules count in the order given, so -d takes its place among those of --response.
    const auto& order = line.app.parse_order();
    if (const auto duplicate = std::ranges::find(order, line.duplicate); duplicate != order.end()) {
        typed.response.emplace(typed.response.begin() +
                                   std::count(order.begin(), duplicate, line.response),
                               "duplicate");
    }
    return typed;
}

std::optional<std::uint64_t> parse_size(std::string text) {
    try {
        return CLI::AsSizeValue(false)(text).empty() ? parse_count(text) : std::nullopt;
    } catch (const CLI::ValidationError&) {
        return std::nullopt;
    }
}

} // namespace ra::cli
