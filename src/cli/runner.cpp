#include "cli/runner.hpp"

#include "cli/shared_file.hpp"
#include "cli/views.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace ra::cli {
namespace {

using chat::Outcome;

// Whether a file that may be anything has shown that it is no traffic: it went wrong before any of
// it was understood, and did not start as traffic does.
bool is_foreign(const filter::Filter& filter, const Input& input) {
    const filter::AnyForm& form = filter.form();
    const bool cassette = form.syntax() == wire::Syntax::yaml
                              ? contains(form.start(), "interactions:") || input.named_yaml()
                              : input.named_yaml() && wire::is_packed_or_wide(form.start());
    return filter.pipeline().progress().began_with_fault && !cassette &&
           form.syntax() != wire::Syntax::http && !wire::starts_like_traffic(form.start());
}

} // namespace

Runner::Runner(const Options& options, Report& report)
    : options_(options), report_(report), stdout_({STDOUT_FILENO, "<stdout>"}),
      stdout_status_(stdout_.descriptor().status()), output_(stdout_),
      screen_sink_(make_screen_sink(options)), screen_output_(*screen_sink_),
      view_(make_view(options, output_, screen_output_)),
      filter_(options.settings, {.drop_comments = options.drop_comments}, view_.get()),
      destination_(options, filter_),
      pump_(options, filter_, view_.get(), output_, options.works_on_files() ? nullptr : &stdout_) {
    if (options.works_on_files()) {
        output_.redirect(destination_);
    }
    if (!options.command.empty()) {
        request_settings_ = options.settings;
        request_settings_.read_only = request_settings_.shows_text = false;
        request_filter_.emplace(request_settings_, filter::Filter::Options{});
    }
}

Result Runner::run(const Input& input) {
    try {
        return deliver(input);
    } catch (const io::Error& error) {
        if (stdout_.failed() || dynamic_cast<const io::StartError*>(&error) != nullptr) {
            throw; // every other input would fail alike
        }
        destination_.abandon();
        output_.discard();
        report_.fail(error.what());
        return Result::failed;
    }
}

Result Runner::deliver(const Input& input) {
    const io::Descriptor source = input.is_stdin() ? io::Descriptor(STDIN_FILENO, input.name())
                                                   : io::Descriptor::open(input.path);
    const bool to_files = options_.works_on_files();
    const struct stat status = source.status();
    const bool regular = S_ISREG(status.st_mode);
    if (to_files) {
        destination_.open(input, source);
    } else if (S_ISREG(stdout_status_.st_mode) && io::same_file(stdout_status_, status)) {
        throw io::Error(input.name() + ": it is also the output; use -i to change a file");
    }
    const std::optional<bool> failed = options_.command.empty()
                                           ? filter_file(input, source, status)
                                           : replay_request(input, source, regular);
    if (!failed) {
        destination_.abandon();
        output_.discard();
        return Result::skipped;
    }
    const std::optional<std::string> difference = to_files ? destination_.commit() : std::nullopt;
    if (difference) {
        print_difference(*difference);
    }
    const bool changed = options_.check ? difference.has_value()
                                        : filter_.changed() || view_ || !options_.command.empty();
    return *failed ? Result::failed : changed ? Result::changed : Result::unchanged;
}

std::optional<bool> Runner::filter_file(const Input& input, const io::Descriptor& source,
                                        const struct stat& status) {
    const bool regular = S_ISREG(status.st_mode);
    filter_.start({.named_yaml = input.named_yaml()});
    start_view(input, !regular || options_.pace);
    bool doubtful = input.may_be_skipped();
    if (doubtful) {
        output_.hold();
    }
    std::uint64_t size = 0;
    const auto on_bytes = [&](std::string_view bytes) {
        size += bytes.size();
        destination_.saw_input(bytes);
    };
    const auto go_on = [&] {
        report_.show_progress(input.path, size);
        if (doubtful && is_foreign(filter_, input)) {
            return false;
        }
        if (doubtful &&
            (filter_.pipeline().progress().events > 0 || output_.pending() > io::read_size)) {
            doubtful = false;
            output_.release();
        }
        return true;
    };
    std::unique_ptr<Upstream> upstream = std::make_unique<FileUpstream>(source, regular);
    if (regular && SharedFile::pays(options_, status)) {
        upstream = std::make_unique<SharedFile>(source, input.path, options_, filter_, output_);
    }
    if (!pump_.run(*upstream, {std::ref(on_bytes), std::ref(go_on), report_.shows_progress()})) {
        return std::nullopt;
    }
    finish_view();
    return report_.judge(filter_.pipeline().verdict(), input.name(),
                         options_.works_on_files() && !input.is_stdin());
}

std::optional<bool> Runner::replay_request(const Input& input, const io::Descriptor& source,
                                           bool regular) {
    filter::Filter& request_filter = request_filter_.value();
    request_filter.start({.may_be_empty = input.is_stdin()});
    Request request(source, request_filter);
    while (regular && !request.whole()) {
        request.read_more();
        if (input.may_be_skipped() && is_foreign(request_filter, input)) {
            return std::nullopt;
        }
    }
    const std::string name = input.is_stdin() ? "<response>" : input.name() + " (response)";
    const unsigned attempts = options_.retries + 1;
    start_view(input, true);
    for (unsigned attempt = 2; try_command(input, request, attempt <= attempts); ++attempt) {
        output_.discard();
        report_.tell(*filter_.pipeline().verdict().worst(), name,
                     fmt::format("; trying again ({}/{})", attempt, attempts));
        if (view_) {
            view_->on_retry(attempt, attempts);
            output_.flush();
        } else {
            output_.hold(); // heartbeats must suit an output that has not begun
        }
        pump_.pause(live::backoff_before(attempt));
    }
    finish_view();
    if (ignored_request_) {
        report_.note(
            input.name() +
            ": the command did not read all of the request (curl takes it with --json @-)");
    }
    const bool request_failed =
        report_.judge(request_filter.pipeline().verdict(), input.name(), false);
    return report_.judge(filter_.pipeline().verdict(), name, false) || request_failed;
}

// Runs the command once, and says whether that try is to be repeated.
bool Runner::try_command(const Input& input, Request& request, bool may_retry) {
    const chat::Progress& progress = filter_.pipeline().progress();
    filter_.start();
    if (may_retry && !(view_ && view_->announces_retries())) {
        output_.hold();
    }
    const auto go_on = [&] {
        report_.show_progress(input.path, 0);
        const bool too_late = view_ ? progress.answered : progress.tokens > 0;
        may_retry = may_retry && !too_late && !progress.request_at_fault &&
                    output_.pending() <= options_.settings.max_size;
        if (!may_retry) {
            output_.release();
        }
        if (view_) {
            view_->may_retry = may_retry;
        }
        return true;
    };
    go_on();
    CommandUpstream upstream(options_.command, request);
    pump_.run(upstream, {.go_on = std::ref(go_on), .wants_ticks = report_.shows_progress()});
    ignored_request_ = upstream.ignored_request();
    return may_retry && filter_.pipeline().verdict().outcome() >= Outcome::incomplete;
}

void Runner::start_view(const Input& input, bool live) {
    if (view_) {
        view_->start({input.path, live && !options_.works_on_files()});
    }
}

void Runner::finish_view() {
    if (view_) {
        view_->finish(filter_.pipeline());
    }
    output_.release();
    output_.flush();
}

void Runner::print_difference(std::string_view text) {
    report_.clear_progress();
    report_.add(Status::differs);
    stdout_.write(text);
}

} // namespace ra::cli
