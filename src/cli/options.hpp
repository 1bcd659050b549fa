#pragma once

#include "serve/options.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ra::cli {

struct Options : serve::Options {
    std::vector<std::string> operands;
    std::vector<std::string> rules_files;
    std::vector<std::string> command;
    std::optional<std::string> output;
    std::optional<std::size_t> jobs;
    bool in_place = false;
    bool check = false;
    bool watchdog = false;
    bool no_fail = false;
    std::string answer; // If the help or the like was asked for, it is all that has to be written.

    bool works_on_files() const { return in_place || check || output; }
    std::size_t threads() const;
};

// One row of the table of options, from which the parser, the help and the completions are made.
struct Option {
    std::string_view group;
    char letter;
    std::string_view name;
    std::string_view value; // This names the value in the help. A flag has none.
    std::string_view description;
    // Throws UsageError if the value is wrong.
    void (*apply)(Options& options, const std::string& value);
    // The words that a shell may offer for the value, with spaces between them.
    std::string (*choices)() = nullptr;
};

std::span<const Option> option_table();
// The long names, with spaces between them.
std::string option_names();

} // namespace ra::cli
