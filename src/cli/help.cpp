#include "cli/help.hpp"

#include "base/usage_error.hpp"
#include "cli/options.hpp"

#include <fmt/format.h>

namespace ra::cli {
namespace {

constexpr std::string_view examples = R"(After a rename: +only; in requests also +fill or +fill-all

Exit status: 0 done, 1 --check or a replay found a difference, 2 usage, 3 cannot
read, write or start, 4 not understood, 5 upstream error, 6 incomplete, 7 stall.

Examples:
  curl -sSN "$URL" --json @request.json | reasoning-alias --duplicate
  reasoning-alias --request 'deepseek*=reasoning_content+fill' < request.json
  reasoning-alias --response reasoning -i tests/cassettes/
  reasoning-alias -d recorded/ -o golden/ --check
  reasoning-alias -d --restore --listen 8080 --upstream "$BASE_URL"
  reasoning-alias -f text --watchdog --retries 2 request.json \
      --exec curl -sSN --json @- "$URL"
)";

constexpr std::string_view bash_script = R"sh(# shellcheck shell=bash
_reasoning_alias() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} at=$((COMP_CWORD - 1)) words
    # Bash makes a word of each "=", as in --format=json and --request GLOB=MODE.
    if [[ $word == = || ${{COMP_WORDS[at]}} == = ]]; then
        while ((at > 0)) && [[ ${{COMP_WORDS[at]}} != -* ]]; do at=$((at - 1)); done
    fi
    case ${{COMP_WORDS[at]}} in
{}    -x | --exec) words=$(compgen -c) ;;
    *) [[ $word == -* && ! " ${{COMP_WORDS[*]}} " =~ \ (-x|--exec)\  ]] && words='{}' ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "${{word#=}}")
}}
complete -o default -F _reasoning_alias reasoning-alias
)sh";

std::string choices_of(const Option& option) {
    std::string words = option.choices != nullptr ? option.choices() : "";
    for (const char* const mode : {"reasoning", "reasoning_content", "thinking"}) {
        words += option.value.ends_with("MODE") ? fmt::format(" {}+only", mode) : "";
        words += option.name == "request" ? fmt::format(" {0}+fill {0}+fill-all", mode) : "";
    }
    return words;
}

bool takes_path(const Option& option) {
    return option.value == "FILE" || option.value == "PATH" || option.value == "DIR";
}

std::string bash_completions() {
    std::string cases;
    for (const Option& option : option_table()) {
        if (option.choices != nullptr) {
            cases += fmt::format("    {}--{}) words='{}' ;;\n",
                                 option.letter != 0 ? fmt::format("-{} | ", option.letter) : "",
                                 option.name, choices_of(option));
        }
    }
    return fmt::format(bash_script, cases, option_names());
}

std::string fish_line(const Option& option) {
    const std::string words =
        option.name == "exec" ? "(__fish_complete_command)" : choices_of(option);
    return fmt::format("complete -c reasoning-alias{} -l {}{} -d '{}'\n",
                       option.letter != 0 ? fmt::format(" -s {}", option.letter) : "", option.name,
                       takes_path(option)     ? " -r"
                       : option.value.empty() ? ""
                                              : fmt::format(" -x -a '{}'", words),
                       option.description);
}

std::string zsh_line(const Option& option) {
    const std::string action =
        option.name == "exec" ? ":*::command:_normal"
        : takes_path(option)  ? ":path:_files"
        : option.value.empty()
            ? ""
            : fmt::format(":value:{{compset -P \"*=\"; compadd {}}}", choices_of(option));
    const bool attaches = !option.value.empty() && option.name != "exec";
    const std::string rest = fmt::format("[{}]{}' \\\n", option.description, action);
    return fmt::format("    '*--{}{}{}", option.name, attaches ? "=" : "", rest) +
           (option.letter != 0
                ? fmt::format("    '-{}{}{}", option.letter, attaches ? "+" : "", rest)
                : "");
}

} // namespace

std::string help() {
    std::string text(short_usage.substr(0, short_usage.find('\n') + 1));
    text += "Puts a model's reasoning where the receiver looks for it. Other bytes stay.\n";
    std::string choices = "\n";
    std::string_view group;
    for (const Option& option : option_table()) {
        if (std::exchange(group, option.group) != option.group) {
            text += fmt::format("\n{}:\n", group);
        }
        text += fmt::format("  {:4}{:24} {}\n",
                            option.letter != 0 ? fmt::format("-{},", option.letter) : "",
                            fmt::format("--{} {}", option.name, option.value), option.description);
        if (option.description.ends_with("see below")) {
            choices +=
                fmt::format("{:11} {}\n", fmt::format("--{}:", option.name), option.choices());
        }
    }
    return text.append(choices).append(examples);
}

std::string completions(std::string_view shell) {
    if (shell == "bash") {
        return bash_completions();
    }
    require(shell == "fish" || shell == "zsh", "the shell must be bash, fish or zsh");
    std::string script = shell == "zsh" ? "#compdef reasoning-alias\n_arguments -s -S \\\n" : "";
    for (const Option& option : option_table()) {
        script += shell == "zsh" ? zsh_line(option) : fish_line(option);
    }
    return shell == "zsh" ? script + "    '*:file:_files'\n" : script;
}

} // namespace ra::cli
