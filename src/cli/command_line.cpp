#include "cli/command_line.hpp"

#include "base/usage_error.hpp"
#include "os/descriptor.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace ra::cli {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

const Option* find_option(std::string_view word) {
    const auto found = std::ranges::find_if(option_table(), [&](const Option& option) {
        return word.starts_with("--") ? word.substr(2) == option.name
                                      : word == std::string{'-', option.letter};
    });
    return found != option_table().end() ? &*found : nullptr;
}

// Finds the x in -x, -dx or -dxcurl. 0 means that there is none.
std::size_t find_exec_letter(std::string_view word) {
    for (std::size_t at = 1; at < word.size() && word.starts_with('-'); ++at) {
        const Option* const option = find_option(std::string{'-', word[at]});
        if (option == nullptr || !option->value.empty()) {
            return word[at] == 'x' ? at : 0;
        }
    }
    return 0;
}

Words split_off_command(Words& arguments, Words::iterator word) {
    const std::size_t letter = find_exec_letter(*word);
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
void split_off_tail(Words& arguments, Options& options) {
    for (auto word = arguments.begin(); word != arguments.end(); ++word) {
        if (*word == "--") {
            options.operands.assign(word + 1, arguments.end());
            arguments.erase(word, arguments.end());
            return;
        }
        if (*word == "--exec" || word->starts_with("--exec=") || find_exec_letter(*word) > 0) {
            options.command = split_off_command(arguments, word);
            return;
        }
        // CLI11 would take the next word for the value of "--name=".
        if (word->starts_with("--") && word->find('=') == word->size() - 1) {
            word->pop_back();
            word = arguments.emplace(word + 1) - 1;
        }
        if (const Option* const option = find_option(*word);
            option != nullptr && !option->value.empty()) {
            require(word + 1 != arguments.end(),
                    fmt::format("{} needs a value: {}", *word, option->value));
            ++word;
        }
    }
}

// Options are applied in the order in which they were given, since the first rule that fits wins.
void apply_options(Words arguments, Options& options) {
    CLI::App app;
    app.set_help_flag();
    app.allow_extras();
    for (const Option& option : option_table()) {
        const std::string names = (option.letter != 0 ? std::string{'-', option.letter, ','} : "") +
                                  "--" + std::string(option.name);
        option.value.empty() ? app.add_flag(names)->disable_flag_override()
                             : app.add_option(names)->take_all();
    }
    std::ranges::reverse(arguments);
    try {
        app.parse(arguments);
    } catch (const CLI::Error& error) {
        throw UsageError(error.what());
    }
    std::map<const CLI::Option*, std::size_t> uses;
    for (const CLI::Option* const given : app.parse_order()) {
        try {
            find_option(given->get_name())->apply(options, given->results().at(uses[given]++));
        } catch (const UsageError& error) {
            throw UsageError(fmt::format("{}: {}", given->get_name(), error.what()));
        }
    }
    // Operands are CLI11's leftovers, since as a positional a folder "[id]" would read as a list.
    const Words operands = app.remaining();
    for (const std::string& word : operands) {
        if (word != "-" && word.starts_with('-') && options.answer.empty()) {
            const std::string name = word.substr(0, word.find('='));
            throw UsageError(fmt::format("unknown option {}; {}see --help", name,
                                         did_you_mean(name, option_names())));
        }
    }
    options.operands.insert(options.operands.begin(), operands.begin(), operands.end());
}

void fill_in_defaults(Options& options) {
    chat::Settings& settings = options.settings;
    for (const std::string& path : options.rules_files) {
        chat::add_rules_file(path, os::Descriptor::open(path).read_all(), settings.request,
                             settings.response);
    }
    if (settings.extract && settings.request.empty() && settings.response.empty()) {
        settings.response.add("duplicate");
    }
    settings.searches_bodies = options.command.empty() && !options.listen;
    options.timeouts.suspects_curl = !options.listen;
    settings.read_only = !options.format->rewrites_input;
    settings.shows_text = options.format->shows_text;
    settings.names_other_apis = options.format->sums_up_input;
    const auto settle = [](std::optional<Duration>& time, Duration usual) {
        time = time.value_or(usual) > 0s ? time.value_or(usual)
                                         : std::optional<Duration>(); // 0 is off.
    };
    options.timeouts.first_is_for_streams = !options.timeouts.first;
    settle(options.timeouts.first, options.watchdog ? 60s : 0s);
    settle(options.timeouts.idle, options.watchdog ? 180s : 0s);
    settle(options.timeouts.token, 0s);
    settle(options.heartbeat, options.format->usual_heartbeat);
    settle(options.pace, 0s);
}

void check_serving(const Options& options) {
    require(options.listen || !options.upstream, "--upstream needs --listen");
    require(options.upstream || !options.record, "--record needs --listen and --upstream");
    require(options.upstream || !options.restore, "--restore needs --listen and --upstream");
    require(options.record != "", "--record needs a folder");
    if (options.listen) {
        require(!options.works_on_files() && options.command.empty(),
                "--listen cannot go with -i, -o, --check or --exec");
        require(options.upstream.has_value() == options.operands.empty(),
                "--listen needs either --upstream URL or recordings to replay");
        require(std::ranges::count(options.operands, "-") == 0, "--listen cannot replay stdin");
        require(options.format->rewrites_input || options.format->name == "events",
                "--listen takes only --format wire or events");
    }
}

void check_combination(const Options& options) {
    const bool changes = options.settings.changes_anything();
    require(options.output != "", "-o needs a path");
    require(options.ignored.empty() || options.check || (options.listen && !options.upstream),
            "--ignore needs --check, or --listen with recordings");
    require(options.retries == 0 || !options.command.empty() || options.listen,
            "--retries needs --exec or --listen, since a pipe cannot be run again");
    if (options.in_place) {
        require(!options.output && !options.check, "-i cannot go with -o or --check");
        require(options.command.empty(),
                "-i cannot go with --exec: the response would replace the request");
        require(options.format->rewrites_input,
                "-i takes only --format wire: any other would destroy the recording");
        require(!options.settings.starts_open,
                "-i cannot go with --starts-open: a second run would take answers for reasoning");
        require(changes, "-i needs a mode, such as -d or --request reasoning");
        require(!options.operands.empty() && std::ranges::count(options.operands, "-") == 0,
                "-i needs files, and cannot replace stdin");
    } else if (options.check && !options.output) {
        require(options.command.empty() && options.format->rewrites_input,
                "--check needs -o here, to name the golden files");
        require(changes, "--check needs a mode, or -o to name the golden files");
    }
}

} // namespace

Options parse_options(Words arguments) {
    Options options;
    split_off_tail(arguments, options);
    apply_options(std::move(arguments), options);
    if (options.answer.empty()) {
        fill_in_defaults(options);
        check_serving(options);
        check_combination(options);
    }
    if (options.output == "-" && !options.check) {
        options.output.reset();
    }
    return options;
}

} // namespace ra::cli
