#include "cli/run.hpp"

#include "base/usage_error.hpp"
#include "cli/command_line.hpp"
#include "cli/help.hpp"
#include "cli/listen.hpp"
#include "cli/runner.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace ra::cli {
namespace {

// Small files finish in any order, and should seldom have to wait for a slow one.
constexpr std::size_t files_ahead = 64;

void report_orphans(const Inputs& inputs, const std::vector<Result>& results,
                    const std::string& golden, Report& report) {
    std::vector<std::string_view> given;
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (results[index] != Result::skipped) {
            given.emplace_back(inputs.files[index].target);
        }
    }
    std::ranges::sort(given);
    for (const std::string& file :
         os::status_of(golden) ? walk(golden, report) : std::vector<std::string>()) {
        if (const std::string path = joined(golden, file);
            !std::ranges::binary_search(given, path) && !path.ends_with(failed_suffix)) {
            report.print_difference(printable(path) + ": extra: no input gives this golden file\n");
            report.count(Result::changed);
        }
    }
}

int run_inputs(const Options& options) {
    Report report(options);
    const Inputs inputs = list_inputs(options, report);
    report.begin_files(inputs.files.size());
    // Under -i, a job spends half of its time waiting for the disk, and leaves its core to another.
    const std::size_t each_core = options.in_place && !options.jobs && !options.pace ? 2 : 1;
    const std::size_t threads =
        inputs.files.size() > 1 && !inputs.overlap ? each_core * options.threads() : 1;
    std::vector<std::unique_ptr<Runner>> runners(threads);
    std::vector<Result> results(inputs.files.size());
    os::run_jobs(results.size(), threads, files_ahead + threads, [&](os::Turn& turn) {
        std::unique_ptr<Runner>& runner = runners[turn.thread];
        runner = runner ? std::move(runner) : std::make_unique<Runner>(options, report);
        results[turn.job] = runner->run(inputs.files[turn.job], turn);
    });
    if (report.counted(Result::skipped) == results.size() && report.exit_status() == 0) {
        throw UsageError(
            fmt::format("no file to work on in {}{}", options.operands.front(),
                        results.empty() ? "" : fmt::format(" ({} skipped)", results.size())));
    }
    if (options.check && options.output && inputs.output_is_tree) {
        report_orphans(inputs, results, *options.output, report);
    }
    report.explain_no_change();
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
        return options.listen ? listen(options) : run_inputs(options);
    } catch (const UsageError& error) {
        print_error(error.what());
        return static_cast<int>(Status::usage);
    } catch (const std::exception& error) {
        print_error(error.what());
    }
    return static_cast<int>(Status::io);
}

} // namespace ra::cli
