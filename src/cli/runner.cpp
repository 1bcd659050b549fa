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
      destination_(options, filter_),
      pump_(options, filter_, view_.get(), output_, options.works_on_files() ? nullptr : &stdout_) {
    if (options.works_on_files()) {
        output_.redirect(destination_);
    }
    if (!options.command.empty()) {
        replay_.emplace(options, report, pump_);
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
        const bool is_url = input.path.starts_with("http://") || input.path.starts_with("https://");
        report_.fail(error.what() +
                     std::string(is_url ? "; fetch a URL with --exec curl -sSN" : ""));
    } catch (const std::bad_alloc&) {
        destination_.abandon();
        output_.discard();
        report_.fail(input.name() +
                     ": out of memory; a lower --max-size passes large pieces unread");
    }
    return Result::failed;
}

Result Runner::deliver(const Input& input) {
    // This is asked before opening, which for a FIFO would wait for a writer.
    if (const auto named =
            options_.in_place && !input.walked ? io::status_of(input.path) : std::nullopt;
        named && !S_ISREG(named->st_mode)) {
        throw io::Error(input.path + ": -i can replace only a regular file");
    }
    const io::Descriptor source = input.is_stdin() ? io::Descriptor(STDIN_FILENO, input.name())
                                                   : io::Descriptor::open(input.path);
    const struct stat status = source.status();
    const bool regular = S_ISREG(status.st_mode);
    const bool to_files = options_.works_on_files();
    if (to_files) {
        destination_.open(input, source, status);
    } else if (S_ISREG(stdout_status_.st_mode) && io::same_file(stdout_status_, status)) {
        throw io::Error(input.name() + ": it is also the output; use -i to change a file");
    }
    if (view_) {
        view_->start({input.path, (!regular || options_.pace || replay_) && !to_files});
    }
    if (!(replay_ ? replay_->run(input, source, regular) : filter_file(input, source, status))) {
        destination_.abandon();
        output_.discard();
        return Result::skipped;
    }
    return conclude(input, regular && !input.is_stdin() && !replay_);
}

// False if the file turns out to be no traffic, and is skipped.
bool Runner::filter_file(const Input& input, const io::Descriptor& source,
                         const struct stat& status) {
    filter_.start({.named_yaml = input.named_yaml()});
    if (input.may_be_skipped()) {
        output_.hold();
    }
    std::uint64_t size = 0;
    const auto on_bytes = [&](std::string_view bytes) {
        size += bytes.size();
        destination_.saw_input(bytes);
    };
    const auto go_on = [&] {
        report_.show_progress(input.path, size);
        if (output_.holding() && input.is_foreign(filter_)) {
            return false;
        }
        if (filter_.pipeline().progress().events > 0 || output_.pending() > io::read_size) {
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
    const bool failed = replay_ ? replay_->judge(input)
                                : report_.judge(filter_.pipeline().verdict(), input.name(),
                                                to_files && is_recording);
    const chat::Outcome outcome =
        std::max(filter_.pipeline().verdict().outcome(),
                 replay_ ? replay_->request_outcome() : chat::Outcome::ok);
    if (options_.output && !options_.check && failed &&
        (destination_.is_empty() || (outcome >= chat::Outcome::incomplete && !is_recording))) {
        if (const std::string note = destination_.set_aside(); !note.empty()) {
            report_.note(note);
        }
        return Result::failed;
    }
    const std::optional<std::string> difference = to_files ? destination_.commit() : std::nullopt;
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
