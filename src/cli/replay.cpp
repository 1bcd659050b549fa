#include "cli/replay.hpp"

#include <fmt/format.h>

namespace ra::cli {
namespace {

// The format is the response's. The request goes out as it is written.
chat::Settings for_requests(chat::Settings settings) {
    settings.read_only = settings.shows_text = false;
    return settings;
}

std::string response_name(const Input& input) {
    return input.is_stdin() ? "<response>" : input.name() + " (response)";
}

} // namespace

Replay::Replay(const Options& options, Report& report, Pump& pump)
    : options_(options), report_(report), pump_(pump),
      request_settings_(for_requests(options.settings)), request_filter_(request_settings_, {}) {}

bool Replay::run(const Input& input, const os::Descriptor& source, bool regular) {
    request_filter_.start({.may_be_empty = input.is_stdin()});
    Request request(source, request_filter_);
    while (regular && !request.whole()) {
        request.read_more();
        if (input.is_foreign(request_filter_)) {
            return false;
        }
    }
    Output& output = pump_.output();
    const unsigned attempts = options_.retries + 1;
    for (unsigned attempt = 2; try_once(input, request, attempt <= attempts); ++attempt) {
        output.discard();
        report_.print(*pump_.filter().pipeline().diagnostics().worst(), response_name(input),
                      fmt::format("; trying again ({}/{})", attempt, attempts));
        if (format::View* const view = pump_.view()) {
            view->on_retry(attempt, attempts);
            output.flush();
        } else {
            output.hold(); // heartbeats must suit an output that has not begun
        }
        pump_.pause(
            pump_.filter().pipeline().retry_after.value_or(exchange::backoff_before(attempt)));
    }
    return true;
}

bool Replay::apply(const Input& input) {
    if (ignored_request_) {
        report_.note(
            input.name() +
            ": the command did not read all of the request (curl takes it with --json @-)");
    }
    const bool request_failed =
        report_.apply(request_filter_.pipeline().diagnostics(), input.name(), false);
    return report_.apply(pump_.filter().pipeline().diagnostics(), response_name(input), false) ||
           request_failed;
}

// Runs the command, and says whether that try is to be repeated.
bool Replay::try_once(const Input& input, Request& request, bool may_retry) {
    chat::Pipeline& pipeline = pump_.filter().pipeline();
    Output& output = pump_.output();
    format::View* const view = pump_.view();
    pump_.filter().start();
    if (view == nullptr || !view->announces_retries()) {
        output.hold();
    }
    const auto go_on = [&] {
        report_.show_progress(input.path, 0);
        const chat::Progress& progress = pipeline.progress();
        const bool too_late = view != nullptr ? progress.answered : progress.tokens > 0;
        may_retry = may_retry && !too_late && !progress.request_at_fault && !request.is_invalid() &&
                    pipeline.retry_after <= exchange::longest_retry_after &&
                    output.pending() <= options_.settings.max_size;
        if (!may_retry) {
            output.release();
        }
        if (view != nullptr) {
            view->may_retry = may_retry;
        }
        return true;
    };
    go_on();
    CommandUpstream upstream(options_.command, request, pipeline,
                             options_.format == Format::text && !options_.quiet ? view : nullptr);
    const auto on_bytes = [&](std::string_view) { pipeline.expects_chat = request.is_chat(); };
    pump_.run(upstream, {.on_bytes = std::ref(on_bytes),
                         .go_on = std::ref(go_on),
                         .wants_ticks = report_.shows_progress()});
    ignored_request_ = upstream.ignored_request();
    return may_retry && pipeline.diagnostics().verdict() >= chat::Verdict::incomplete;
}

} // namespace ra::cli
