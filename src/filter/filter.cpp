#include "filter/filter.hpp"

#include "embedded/search.hpp"

namespace ra::filter {

// This is the way of everything in an input. A framer has cut it out and parsed it, the tracker
// says what it means, and the format writes that. What is no chat traffic may hold some, and the
// frames of that come through here too.
[[gnu::flatten]] framing::Handled Filter::on_frame(const framing::Frame& frame, Edits& edits) {
    const chat::StreamTracker::Result result = tracker_.on_frame(frame, diagnostics_);
    framing::Handled handled{result.is_chat, result.is_request};
    for (const chat::Step& step : result.steps) {
        if (const std::string_view chunk = format_.on_step(step, edits); !chunk.empty()) {
            handled.added_chunk = chunk;
        }
        if (observer_ != nullptr) [[unlikely]] {
            observer_->on_step(step, edits);
        }
    }
    if ((!result.is_chat || (result.is_whole && settings_.searches_bodies)) &&
        handled.added_chunk.empty()) {
        embedded::search(frame, result.is_chat, {*this, embedded_parser_, settings_}, edits);
    }
    return handled;
}

void Filter::run(bool at_end) {
    const std::string_view window = input_.seal();
    std::size_t finished = window.size();
    edits_.rebase(window);
    try {
        finished = given_up_ ? finished : framer_->read({window, at_end}, edits_);
    } catch (const std::bad_alloc&) {
        give_up();
    }
    changed_ = changed_ || !edits_.empty();
    format_.on_bytes(window.substr(0, finished), edits_);
    edits_.clear();
    input_.drop_front(finished);
}

Filter::Filter(const chat::Settings& settings, format::Format& format)
    : settings_(settings), format_(format), parser_(settings.caches_shapes),
      embedded_parser_(settings.caches_shapes), tracker_(settings) {
    start();
}

void Filter::start(framing::Hints hints) {
    tracker_.start(hints.resumes != framing::Syntax::undecided);
    framer_.emplace(framing::Context{*this, parser_, settings_.max_size, settings_.drop_comments,
                                     settings_.changes_anything()},
                    hints);
    diagnostics_ = {};
    input_.clear();
    edits_.clear();
    changed_ = given_up_ = has_own_head_ = false;
    if (observer_ != nullptr) {
        observer_->start("", false);
    }
}

void Filter::on_head(const framing::HttpHead& head) {
    has_own_head_ = true;
    static_cast<void>(
        on_frame({.kind = framing::Frame::Kind::head, .line = 1, .head = &head}, edits_));
}

std::span<char> Filter::prepare(std::size_t size) {
    try {
        // An empty buffer gets space for two reads, so that an unfinished line does not move it.
        return {input_.prepare(input_.empty() ? 2 * size : size), size};
    } catch (const std::bad_alloc&) {
        give_up();
        run(false);
        return {input_.prepare(size), size};
    }
}

void Filter::feed(std::size_t count) {
    input_.resize(input_.size() + count);
    run(false);
}

void Filter::feed(std::string_view bytes) {
    input_.append(bytes);
    run(false);
}

void Filter::finish(std::optional<chat::Diagnostic> interruption) {
    if (interruption) {
        // Silence after a complete reply only ends the wait, and so does a broken connection. YAML
        // has no mark that it is complete.
        const bool excusable = (interruption->verdict == chat::Verdict::stalled || has_own_head_) &&
                               framer_->syntax() != framing::Syntax::yaml;
        interruption->line = framer_->line();
        tracker_.interrupt(std::move(*interruption), excusable, diagnostics_);
    }
    run(true);
    if (has_own_head_) {
        static_cast<void>(on_frame({.kind = framing::Frame::Kind::message_end,
                                    .line = framer_->line(),
                                    .text = framer_->start()},
                                   edits_));
    }
    for (const chat::Step& step : tracker_.finish(name_of(framer_->syntax()), diagnostics_).steps) {
        format_.on_step(step, edits_);
    }
}

bool Filter::shows_traffic() const {
    const framing::Syntax syntax = framer_->syntax();
    return (syntax == framing::Syntax::http && contains(framer_->start(), "POST ")) ||
           framer_->start().starts_with("HTTP/") ||
           framing::starts_like_traffic(framer_->start()) ||
           (syntax == framing::Syntax::yaml && contains(framer_->start(), "interactions:"));
}

std::optional<Filter::Part> Filter::part() const {
    if (!idle() || diagnostics_.worst() != nullptr ||
        diagnostics_.all().size() > chat::Diagnostics::max_distinct) {
        return std::nullopt;
    }
    return Part{framer_->line() - 1, changed_, progress(), diagnostics_};
}

void Filter::skip(const Part& part) {
    for (chat::Diagnostic diagnostic : part.diagnostics.all()) {
        diagnostic.line += framer_->line() - 1;
        diagnostics_.add(std::move(diagnostic));
    }
    framer_->skip_lines(part.lines);
    tracker_.skip(part.progress);
    changed_ = changed_ || part.changed;
}

// With no memory left, what is not finished yet passes unread, and so does all that follows.
void Filter::give_up() {
    edits_ = {};
    given_up_ = true;
    tracker_.interrupt(
        {chat::Verdict::malformed, "out of memory: the rest passed unchanged", framer_->line()},
        false, diagnostics_);
}

} // namespace ra::filter
