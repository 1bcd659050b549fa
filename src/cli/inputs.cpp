#include "cli/inputs.hpp"

#include "base/text.hpp"
#include "base/usage_error.hpp"
#include "os/descriptor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace ra::cli {
namespace {

namespace fs = std::filesystem;

bool has_extension(std::string_view path, std::initializer_list<std::string_view> extensions) {
    const std::string_view own = path.substr(std::min(path.rfind('.'), path.size()));
    return std::ranges::any_of(
        extensions, [&](std::string_view each) { return equal_ignoring_case(own, each); });
}

bool is_folder(const std::string& path) {
    const auto status = path == "-" ? std::nullopt : os::status_of(path);
    return status && S_ISDIR(status->st_mode);
}

void walk_into(const std::string& root, const std::string& prefix, std::vector<std::string>& files,
               Report& report) {
    std::vector<std::pair<std::string, bool>> entries;
    std::error_code error;
    const std::string folder = joined(root, prefix);
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        const std::string& path = entry->path().native();
        if (std::string name = path.substr(path.rfind('/') + 1);
            !name.starts_with('.') && !entry->is_symlink(error) &&
            (entry->is_directory(error) || entry->is_regular_file(error))) {
            entries.emplace_back(std::move(name), entry->is_directory(error));
        }
    }
    if (error) {
        report.fail(os::Error(folder, "read", error.value()).what());
        report.count(Result::failed);
    }
    std::ranges::sort(entries);
    for (const auto& [name, is_directory] : entries) {
        if (is_directory) {
            walk_into(root, prefix + name + "/", files, report);
        } else {
            files.push_back(prefix + name);
        }
    }
}

// An absolute path with no symlink in it, and a slash at its end.
std::string resolved(const std::string& path) {
    std::error_code error;
    const fs::path canonical = fs::weakly_canonical(fs::absolute(path), error);
    // /dev/stdout may lead to no path, and libc++ then gives an empty one with no error.
    return joined(canonical.empty() ? fs::absolute(path) : canonical, "");
}

std::string name_in_tree(const std::string& operand) {
    const fs::path path = fs::absolute(operand).lexically_normal();
    return (path.has_filename() ? path : path.parent_path()).filename();
}

// Refuses a target that is, holds or lies in any operand.
void check_apart(const std::vector<std::string>& operands,
                 const std::vector<std::string>& targets) {
    std::map<std::string, std::string_view> sources;
    for (const std::string& operand : operands) {
        if (operand != "-") {
            sources.emplace(resolved(operand), operand);
        }
    }
    for (const std::string& target : targets) {
        const std::string path = resolved(target);
        auto clash = sources.lower_bound(path);
        clash = clash != sources.end() && clash->first.starts_with(path) ? clash : sources.end();
        for (std::size_t slash = 0; clash == sources.end() && slash < path.size();
             slash = path.find('/', slash + 1)) {
            clash = sources.find(path.substr(0, slash + 1));
        }
        if (clash != sources.end()) {
            throw UsageError(fmt::format("-o: {} {} the input {}; choose another place{}", target,
                                         clash->first == path             ? "is"
                                         : clash->first.starts_with(path) ? "holds"
                                                                          : "is inside",
                                         clash->second, clash->first == path ? ", or use -i" : ""));
        }
    }
}

// Where each operand goes under -o.
std::vector<std::string> map_operands(const std::vector<std::string>& operands,
                                      const std::string& output, bool is_tree) {
    if (is_tree && os::status_of(output) && !is_folder(output)) {
        throw UsageError(
            fmt::format("-o: {} must be a folder, to hold more than one file", output));
    }
    if (operands.size() == 1 && (is_tree || !(is_folder(output) || output.ends_with('/')))) {
        return {output};
    }
    std::vector<std::string> targets;
    std::map<std::string, std::string_view> taken;
    for (const std::string& operand : operands) {
        if (operand == "-") {
            throw UsageError(fmt::format("-o: stdin has no name to take in the folder {}", output));
        }
        targets.push_back(joined(output, name_in_tree(operand)));
        if (const auto [earlier, added] = taken.emplace(targets.back(), operand); !added) {
            throw UsageError(fmt::format("-o: {} and {} would both go to {}", earlier->second,
                                         operand, targets.back()));
        }
    }
    return targets;
}

} // namespace

bool Input::named_yaml() const { return has_extension(path, {".yaml", ".yml"}); }

bool Input::is_source_or_prose() const {
    return has_extension(path, {".md",  ".mdx", ".rst",  ".1",  ".c",    ".cc",    ".cpp", ".h",
                                ".hpp", ".cs",  ".dict", ".go", ".java", ".js",    ".mjs", ".kt",
                                ".php", ".py",  ".rb",   ".rs", ".sh",   ".swift", ".ts",  ".tsx"});
}

bool Input::may_be_skipped() const {
    return walked &&
           !has_extension(path, {".sse", ".json", ".jsonl", ".ndjson", ".har", ".http"}) &&
           !named_yaml();
}

std::string joined(const std::string& folder, std::string_view name) {
    return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::vector<std::string> walk(const std::string& folder, Report& report) {
    std::vector<std::string> files;
    walk_into(folder, "", files, report);
    return files;
}

Inputs list_inputs(const Options& options, Report& report) {
    const std::vector<std::string> operands =
        options.operands.empty() ? std::vector<std::string>{"-"} : options.operands;
    Inputs inputs;
    std::vector<std::string> targets(operands.size());
    if (options.output) {
        inputs.output_is_tree = operands.size() > 1 || is_folder(operands.front());
        targets = map_operands(operands, *options.output, inputs.output_is_tree);
        check_apart(operands, targets);
    }
    if (options.in_place && operands.size() > 1) {
        std::vector<std::string> paths(operands.size());
        std::ranges::transform(operands, paths.begin(), resolved);
        std::ranges::sort(paths);
        inputs.overlap =
            std::ranges::adjacent_find(paths, [](const auto& outer, const auto& inner) {
                return inner.starts_with(outer);
            }) != paths.end();
    }
    for (std::size_t index = 0; index < operands.size(); ++index) {
        if (!is_folder(operands[index])) {
            inputs.files.push_back({operands[index], targets[index]});
            continue;
        }
        for (const std::string& file : walk(operands[index], report)) {
            if (options.check && file.ends_with(failed_suffix)) {
                continue;
            }
            inputs.files.push_back({joined(operands[index], file),
                                    options.output ? joined(targets[index], file) : "", true});
        }
    }
    return inputs;
}

} // namespace ra::cli
