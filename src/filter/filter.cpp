#include "filter/filter.hpp"

namespace ra::filter {

Filter::Filter(const chat::Settings& settings, Options options, chat::Listener* listener)
    : pipeline_(settings, listener), scanner_(options.memo),
      body_scanner_(options.memo), context_{settings, pipeline_, scanner_, &body_scanner_,
                                            options.drop_comments} {
    start();
}

void Filter::start(AnyForm::Hints hints) {
    pipeline_.restart(hints.resumes != wire::Syntax::undecided);
    form_.emplace(context_, hints);
    input_.clear();
    edits_.clear();
    finished_ = 0;
    changed_ = false;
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
    const bool shows_request = progress.requests > 0 && !settings.shows_text;
    if (settings.read_only && !progress.has_response && !shows_request &&
        pipeline_.verdict().faults().empty()) {
        pipeline_.line = 1;
        pipeline_.report(chat::Outcome::malformed, progress.requests > 0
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
    finished_ = form_->consume({window, at_end}, edits_);
    changed_ = changed_ || !edits_.empty();
}

[[gnu::flatten]] void Filter::give(Output* output) {
    if (output != nullptr) {
        edits_.apply(input_.view().substr(0, finished_),
                     [&](std::string_view piece) { output->write(piece); });
    }
    edits_.clear();
    input_.drop_front(std::exchange(finished_, 0));
}

} // namespace ra::filter
