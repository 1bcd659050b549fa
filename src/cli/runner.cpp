#include "cli/runner.hpp"

#include "cli/shared_file.hpp"
#include "cli/views.hpp"

#include <unistd.h>

namespace ra::cli {

Runner::Runner(const Options& options, Report& report)
    : options_(options), report_(report), stdout_({STDOUT_FILENO, "<stdout>"}),
      stdout_status_(stdout_.descriptor().status()), output_(stdout_),
      screen_sink_(make_screen_sink(options)), screen_output_(*screen_sink_),
      view_(make_view(options, output_, screen_output_)),
      filter_(options.settings, {.drop_comments = options.drop_comments}, view_.get()),
      target_(options, filter_),
      pump_(options, filter_, view_.get(), output_, options.works_on_files() ? nullptr : &stdout_) {
    if (options.works_on_files()) {
        output_.redirect(target_);
    }
    if (!options.command.empty()) {
        replay_.emplace(options, report, pump_);
    }
}

Result Runner::run(const Input& input) {
    try {
        return deliver(input);
    } catch (const os::Error& error) {
        if (stdout_.failed() || dynamic_cast<const os::StartError*>(&error) != nullptr) {
            throw; // every other input would fail alike
        }
        target_.abandon();
        output_.discard();
        const bool is_url = input.path.starts_with("http://") || input.path.starts_with("https://");
        report_.fail(error.what() +
                     std::string(is_url ? "; fetch a URL with --exec curl -sSN" : ""));
    } catch (const std::bad_alloc&) {
        target_.abandon();
        output_.discard();
        report_.fail(input.name() +
                     ": out of memory; a lower --max-size passes large pieces unread");
    }
    return Result::failed;
}

Result Runner::deliver(const Input& input) {
    // This is asked before opening, which for a FIFO would wait for a writer.
    if (const auto named =
            options_.in_place && !input.walked ? os::status_of(input.path) : std::nullopt;
        named && !S_ISREG(named->st_mode)) {
        throw os::Error(input.path + ": -i can replace only a regular file");
    }
    const os::Descriptor source = input.is_stdin() ? os::Descriptor(STDIN_FILENO, input.name())
                                                   : os::Descriptor::open(input.path);
    const struct stat status = source.status();
    const bool regular = S_ISREG(status.st_mode);
    const bool to_files = options_.works_on_files();
    if (to_files) {
        target_.open(input, source, status);
    } else if (S_ISREG(stdout_status_.st_mode) && os::same_file(stdout_status_, status)) {
        throw os::Error(input.name() + ": it is also the output; use -i to change a file");
    }
    if (view_) {
        view_->start({input.path, (!regular || options_.pace || replay_) && !to_files});
    }
    if (!(replay_ ? replay_->run(input, source, regular) : filter_file(input, source, status))) {
        target_.abandon();
        output_.discard();
        return Result::skipped;
    }
    return conclude(input, regular && !input.is_stdin() && !replay_);
}

// False if the file turns out to be no traffic, and is skipped.
bool Runner::filter_file(const Input& input, const os::Descriptor& source,
                         const struct stat& status) {
    filter_.start({.named_yaml = input.named_yaml()});
    if (input.may_be_skipped()) {
        output_.hold();
    }
    std::uint64_t size = 0;
    const auto on_bytes = [&](std::string_view bytes) {
        size += bytes.size();
        target_.saw_input(bytes);
    };
    const auto go_on = [&] {
        report_.show_progress(input.path, size);
        if (output_.holding() && input.is_foreign(filter_)) {
            return false;
        }
        if (filter_.pipeline().progress().events > 0 || output_.pending() > os::read_size) {
            output_.release();
        }
        return true;
    };
    const Pump::Hooks hooks{std::ref(on_bytes), std::ref(go_on), report_.shows_progress()};
    if (SharedFile::pays(options_, status)) {
        SharedFile upstream(source, input.path, options_, filter_, output_);
        return pump_.run(upstream, hooks);
    }
    FileUpstream upstream(source, S_ISREG(status.st_mode));
    return pump_.run(upstream, hooks);
}

Result Runner::conclude(const Input& input, bool is_recording) {
    if (view_) {
        view_->finish(filter_.pipeline());
    }
    output_.release();
    output_.flush();
    const bool to_files = options_.works_on_files();
    const bool failed = replay_ ? replay_->apply(input)
                                : report_.apply(filter_.pipeline().diagnostics(), input.name(),
                                                to_files && is_recording);
    const chat::Verdict verdict =
        std::max(filter_.pipeline().diagnostics().verdict(),
                 replay_ ? replay_->request_verdict() : chat::Verdict::ok);
    if (options_.output && !options_.check && failed &&
        (target_.is_empty() || (verdict >= chat::Verdict::incomplete && !is_recording))) {
        if (const std::string note = target_.set_aside(); !note.empty()) {
            report_.note(note);
        }
        return Result::failed;
    }
    const std::optional<std::string> difference = to_files ? target_.commit() : std::nullopt;
    if (difference) {
        print_difference(*difference);
    }
    const bool changed =
        options_.check ? difference.has_value() : filter_.changed() || view_ || replay_;
    return failed ? Result::failed : changed ? Result::changed : Result::unchanged;
}

void Runner::print_difference(std::string_view text) {
    report_.clear_progress();
    report_.add(Status::differs);
    stdout_.write(text);
}

} // namespace ra::cli
