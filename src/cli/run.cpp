#include "cli/run.hpp"

#include "base/usage_error.hpp"
#include "cli/runner.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <set>

namespace ra::cli {
namespace {

void report_orphans(const Inputs& inputs, const std::string& golden,
                    const std::set<std::string_view>& skipped, Runner& runner, Report& report) {
    std::vector<std::string_view> given;
    for (const Input& input : inputs.files) {
        if (!skipped.contains(input.path)) {
            given.emplace_back(input.target);
        }
    }
    std::ranges::sort(given);
    for (const std::string& file :
         os::status_of(golden) ? walk(golden, report) : std::vector<std::string>()) {
        if (const std::string path = joined(golden, file);
            !std::ranges::binary_search(given, path) && !path.ends_with(failed_suffix)) {
            runner.print_difference(printable(path) + ": extra: no input gives this golden file\n");
            report.count(Result::changed);
        }
    }
}

int run_inputs(const Options& options) {
    Report report(options);
    Runner runner(options, report);
    const Inputs inputs = list_inputs(options, report);
    report.begin_files(inputs.files.size());
    std::set<std::string_view> skipped;
    for (const Input& input : inputs.files) {
        const Result result = runner.run(input);
        report.count(result);
        if (result == Result::skipped) {
            skipped.insert(input.path);
        }
    }
    if (skipped.size() == inputs.files.size() && report.exit_status() == 0) {
        throw UsageError(
            fmt::format("no file to work on in {}{}", options.operands.front(),
                        skipped.empty() ? "" : fmt::format(" ({} skipped)", skipped.size())));
    }
    if (options.check && options.output && inputs.output_is_tree) {
        report_orphans(inputs, *options.output, skipped, runner, report);
    }
    if (options.works_on_files()) {
        report.print_counts();
    }
    return report.exit_status();
}

} // namespace

int run(std::vector<std::string> arguments) {
    os::reserve_standard_descriptors();
    os::handle_signals();
    try {
        if (arguments.empty() && isatty(STDIN_FILENO) != 0) {
            os::Descriptor(STDERR_FILENO, "<stderr>").write(short_usage);
            return static_cast<int>(Status::usage);
        }
        const Options options = parse_options(std::move(arguments));
        if (!options.answer.empty()) {
            os::Descriptor(STDOUT_FILENO, "<stdout>").write(options.answer);
            return 0;
        }
        return run_inputs(options);
    } catch (const UsageError& error) {
        print_error(error.what());
        return static_cast<int>(Status::usage);
    } catch (const std::bad_alloc&) {
        print_error("out of memory; a lower --max-size passes large pieces unread");
    } catch (const std::exception& error) {
        print_error(error.what());
    }
    return static_cast<int>(Status::io);
}

} // namespace ra::cli
