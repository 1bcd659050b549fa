#include "cli/runner.hpp"

#include "cli/large_file.hpp"
#include "cli/notes.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace ra::cli {
namespace {

using chat::Verdict;
using exchange::Next;

// A job that has this much output waits for its turn, so that memory stays bounded.
constexpr std::size_t max_bytes_waiting = std::size_t{256} << 10;

} // namespace

Runner::Runner(const Options& options, Report& report)
    : options_(options), report_(report),
      exchange_(options, *this, screen_, find_terminal(options)) {}

Result Runner::run(const Input& input, os::Turn& turn) {
    turn_ = &turn;
    bytes_waiting_ = 0;
    std::string failure;
    Result result = Result::failed;
    try {
        result = deliver(input);
    } catch (const os::Error& error) {
        const bool is_url = input.path.starts_with("http://") || input.path.starts_with("https://");
        failure = error.what() + std::string(is_url ? "; fetch a URL with --exec curl -sSN" : "");
    } catch (const std::bad_alloc&) {
        failure = input.name() + ": out of memory; a lower --max-size passes large pieces unread";
    }
    target_.reset();
    if (!failure.empty()) {
        turn.then([this, failure] { report_.fail(failure); });
    }
    turn.then([this, result] { report_.count(result); });
    return result;
}

Result Runner::deliver(const Input& input) {
    // Opening a FIFO would wait for a writer, and a pipe can be read only once.
    if (const auto named = input.walked ? std::nullopt : os::status_of(input.path);
        input.is_stdin() || (named && !S_ISREG(named->st_mode))) {
        if (options_.in_place) {
            throw os::Error(input.path + ": -i can replace only a regular file");
        }
        turn_->wait();
    }
    const os::Descriptor source = input.is_stdin() ? os::Descriptor(STDIN_FILENO, input.name())
                                                   : os::Descriptor::open(input.path);
    const struct stat status = source.status();
    const bool regular = S_ISREG(status.st_mode);
    const bool runs_command = !options_.command.empty();
    if (options_.works_on_files()) {
        target_.emplace(options_, input, source, status);
    } else if (regular && os::same_file(report_.stdout_status(), status)) {
        throw os::Error(input.name() + ": it is also the output; use -i to change a file");
    }
    exchange_.start({.name = input.path,
                     .hints = {.named_yaml = !runs_command && input.named_yaml()},
                     .can_stall = runs_command || !regular,
                     .timed = (runs_command || !regular || options_.pace) && !target_,
                     .heartbeats = !target_,
                     .may_be_foreign = !runs_command && input.may_be_skipped(),
                     .date = std::time(nullptr),
                     .hints_at_chat = input.walked && !runs_command
                                          ? [&] { return hints_at_chat(source); }
                                          : std::function<bool()>()},
                    os::now());
    return runs_command ? run_command(input, source, regular) : filter_file(input, source, status);
}

Result Runner::filter_file(const Input& input, const os::Descriptor& source,
                           const struct stat& status) {
    std::uint64_t size = 0;
    bool split = false;
    FileUpstream upstream(source, status, [&](std::string_view bytes) {
        if (size < os::bulk_size && size + bytes.size() >= os::bulk_size) {
            source.grow_pipe();
        }
        size += bytes.size();
        if (target_) {
            target_->saw_input(bytes);
        }
    });
    const auto on_turn = [&](Next& next) {
        show_progress(input, size, next);
        if (next.action == Next::Action::read && !split &&
            is_worth_splitting(options_, status, exchange_.filter())) {
            split = true;
            turn_->wait(); // Only one file at a time is worked on by all threads.
            read_in_parts(options_, source, input.path, exchange_);
        }
    };
    const filter::Filter& filter = exchange_.filter();
    if (!drive(exchange_, upstream, std::ref(on_turn))) {
        if (const std::string doubt = doubt_about_skipped(input, source, filter.framer().start());
            !doubt.empty() && filter.progress().events == 0) {
            note(fmt::format("{}:1: note: skipped: {}", input.name(), doubt));
        }
        return Result::skipped;
    }
    if (options_.settings.has_mode() && options_.format->rewrites_input) {
        turn_->then([this, &input, progress = filter.progress(), changed = filter.changed()] {
            report_.saw_input(input.name(), progress, changed);
        });
    }
    const chat::Diagnostics& diagnostics = filter.diagnostics();
    const bool is_fixture = target_ && S_ISREG(status.st_mode) && !input.is_stdin();
    return conclude(apply(diagnostics, input.name(), is_fixture),
                    is_fixture || diagnostics.verdict() < Verdict::incomplete);
}

Result Runner::run_command(const Input& input, const os::Descriptor& source, bool regular) {
    CommandUpstream upstream(options_, source, input.is_stdin());
    const filter::Filter& request = upstream.request();
    while (regular && upstream.read_request()) {
    }
    if (input.may_be_skipped() && request.progress().began_with_fault && !request.shows_traffic()) {
        return Result::skipped;
    }
    const std::string name = input.is_stdin() ? "<response>" : input.name() + " (response)";
    const chat::Diagnostics& diagnostics = exchange_.filter().diagnostics();
    drive(exchange_, upstream, [&](Next& next) {
        show_progress(input, 0, next);
        if (next.action == Next::Action::retry) {
            note(fmt::format("{}; trying again ({}/{})", describe(*diagnostics.worst(), name),
                             exchange_.attempt(), options_.retries + 1));
        }
    });
    if (upstream.ignored_request()) {
        note(input.name() +
             ": the command did not read all of the request (curl takes it with --json @-)");
    }
    const bool request_failed = apply(request.diagnostics(), input.name(), false);
    return conclude(apply(diagnostics, name, false) || request_failed,
                    std::max(diagnostics.verdict(), request.diagnostics().verdict()) <
                        Verdict::incomplete);
}

// A result that is not good, or has failed and is empty, never replaces a file.
Result Runner::conclude(bool failed, bool is_good) {
    bool changed = exchange_.filter().changed() || !options_.format->rewrites_input ||
                   !options_.command.empty();
    if (target_ && options_.check) {
        const std::optional<std::string> difference = target_->difference();
        if ((changed = difference.has_value())) {
            turn_->then([this, text = *difference] { report_.print_difference(text); });
        }
    } else if (target_ && options_.output && (!is_good || (failed && target_->is_empty()))) {
        if (std::string place = target_->set_aside(); !place.empty()) {
            note(std::move(place));
        }
    } else if (target_) {
        target_->commit();
    }
    return failed ? Result::failed : changed ? Result::changed : Result::unchanged;
}

// Returns whether any diagnostic makes the input a failure.
bool Runner::apply(const chat::Diagnostics& diagnostics, std::string name, bool is_fixture) {
    if (!diagnostics.all().empty()) {
        turn_->then([this, diagnostics, name = std::move(name), is_fixture] {
            report_.apply(diagnostics, name, is_fixture);
        });
    }
    return std::ranges::any_of(diagnostics.all(), [&](const chat::Diagnostic& each) {
        return counts(each.verdict, is_fixture);
    });
}

void Runner::note(std::string message) {
    turn_->then([this, message = std::move(message)] { report_.note(message); });
}

void Runner::show_progress(const Input& input, std::uint64_t bytes, Next& next) {
    if (report_.shows_progress() && turn_->has_come()) {
        report_.show_progress(input.path, bytes);
        next.timeout = sooner(next.timeout, std::chrono::milliseconds(250));
    }
}

void Runner::write(std::string_view bytes) {
    if (target_) {
        target_->write(bytes, exchange_.filter().changed());
        return;
    }
    if ((bytes_waiting_ += bytes.size()) > max_bytes_waiting) {
        turn_->wait();
    }
    turn_->has_come() ? report_.write(bytes)
                      : turn_->then([this, copy = std::string(bytes)] { report_.write(copy); });
}

} // namespace ra::cli
