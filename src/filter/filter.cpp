#include "filter/filter.hpp"

namespace ra::filter {

Filter::Filter(const chat::Settings& settings, Options options, chat::Listener* listener)
    : pipeline_(settings, listener), scanner_(options.memo),
      body_scanner_(options.memo), context_{settings, pipeline_, scanner_, &body_scanner_,
                                            options.drop_comments} {
    start();
}

void Filter::start(AnyForm::Hints hints) {
    pipeline_.restart(hints.resumes != framing::Syntax::undecided);
    form_.emplace(context_, hints);
    input_.clear();
    edits_.clear();
    finished_ = 0;
    changed_ = gave_any_ = given_up_ = false;
}

void Filter::take(std::size_t count) {
    input_.resize(input_.size() + count);
    consume(false);
}

void Filter::take(std::string_view bytes) {
    input_.append(bytes);
    consume(false);
}

void Filter::take_end() {
    consume(true);
    const chat::Progress& progress = pipeline_.progress();
    const chat::Settings& settings = context_.settings;
    if (!pipeline_.complete() || form_->syntax() == framing::Syntax::yaml) {
        pipeline_.report_timeout();
    }
    const std::string body = form_->body_start().value_or("");
    const bool is_reply = progress.has_response || progress.has_messages ||
                          progress.has_other_api || progress.has_end_mark ||
                          pipeline_.diagnostics().verdict() == chat::Verdict::stalled;
    // An event stream of comments alone, a cut body and one past a limit have their own reports.
    const bool unread = (body.starts_with('{') || body.starts_with(':') ||
                         body.starts_with("data:") || framing::is_packed_or_wide(body)) &&
                        pipeline_.diagnostics().worst() != nullptr;
    if (pipeline_.expects_chat && !is_reply && !unread && !body.empty()) {
        pipeline_.report(chat::UpstreamError::from_page(body));
    }
    const bool shows_request = progress.requests > 0 && !settings.shows_text;
    if (settings.read_only && !progress.has_response && !shows_request &&
        pipeline_.diagnostics().worst() == nullptr) {
        pipeline_.line = 1;
        pipeline_.report(chat::Verdict::malformed, progress.requests > 0
                                                       ? "the input has no response to show"
                                                       : "the input has no chat traffic");
    }
    pipeline_.end_input();
}

void Filter::skip(const Filter& other) {
    form_->skip_lines(other.form_->line() - 1);
    pipeline_.skip(other.pipeline_);
    changed_ = changed_ || other.changed_;
}

void Filter::consume(bool at_end) {
    const std::string_view window = input_.seal();
    edits_.rebase(window);
    try {
        finished_ = given_up_ ? window.size() : form_->consume({window, at_end}, edits_);
    } catch (const std::bad_alloc&) {
        give_up();
    }
    changed_ = changed_ || !edits_.empty();
}

void Filter::give_up() {
    edits_ = {};
    finished_ = input_.size();
    given_up_ = true;
    pipeline_.report(chat::Verdict::malformed, "out of memory: the rest passed unchanged");
}

[[gnu::flatten]] void Filter::give(Output* output) {
    if (output != nullptr) {
        edits_.apply(input_.view().substr(0, finished_),
                     [&](std::string_view piece) { output->write(piece); });
    }
    edits_.clear();
    gave_any_ = gave_any_ || finished_ > 0;
    input_.drop_front(std::exchange(finished_, 0));
}

} // namespace ra::filter
