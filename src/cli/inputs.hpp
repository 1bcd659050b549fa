#pragma once

#include "cli/options.hpp"
#include "cli/report.hpp"

#include <string>
#include <vector>

namespace ra::cli {

// A failed result goes beside its place under -o, with this after its name.
inline constexpr const char* failed_suffix = ".failed";

struct Input {
    std::string path;   // "-" is stdin.
    std::string target; // Under -o, the result goes here.
    bool walked = false;

    bool is_stdin() const { return path == "-"; }
    std::string name() const { return is_stdin() ? "<stdin>" : path; }
    bool named_yaml() const;
    // Such a file often quotes traffic, and is not meant to be rewritten.
    bool is_source_or_prose() const;
    // A file that a walk found, and whose name does not say that it is traffic.
    bool may_be_skipped() const;
};

struct Inputs {
    std::vector<Input> files;
    bool output_is_tree = false;
    bool overlap = false; // Under -i, some file may be named twice.
};

// The operands with their folders walked. Throws UsageError if -o could overwrite one of them.
Inputs list_inputs(const Options& options, Report& report);

// The files under a folder in sorted order, as paths from it, without hidden entries and symlinks.
std::vector<std::string> walk(const std::string& folder, Report& report);

std::string joined(const std::string& folder, std::string_view name);

} // namespace ra::cli
