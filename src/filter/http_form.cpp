#include "filter/http_form.hpp"

#include "framing/http.hpp"
#include "json/brackets.hpp"

#include <utility>

namespace ra::filter {
namespace {

constexpr std::string_view next_response = "HTTP/";
constexpr std::string_view next_request = "###"; // parts the requests of a .http file
constexpr unsigned first_error_status = 400;

// Whether a body of the stated length is all there, and the length no leftover of another text.
bool looks_whole(std::string_view body) {
    constexpr std::size_t enough_to_tell = 8;
    body = trim(without_bom(body));
    const framing::Syntax syntax = framing::sniff({body, true});
    if (syntax == framing::Syntax::json) {
        json::BracketMatcher brackets;
        return brackets.feed(body) == body.size() && !brackets.open();
    }
    return syntax == framing::Syntax::sse ? body.ends_with("[DONE]")
                                          : body.size() >= enough_to_tell;
}

} // namespace

std::size_t HttpForm::consume(const framing::Window& window, Edits& edits) {
    while (!passing_ && (body_ ? read_body(window, edits) : read_head(window))) {
    }
    if (passing_ || window.at_end) {
        return window.bytes.size();
    }
    const std::size_t finished = length_ ? length_->offset : body_ ? body_at_ : lines_.position();
    if (length_) {
        length_->offset = 0;
        body_start_ -= finished;
    }
    if (body_) {
        body_at_ -= finished;
        searched_ -= finished;
    } else {
        lines_.drop_front(finished);
    }
    return finished;
}

// Returns whether the head is whole.
bool HttpForm::read_head(const framing::Window& window) {
    while (true) {
        lines_.skip_line_feed(window);
        const std::size_t start = lines_.position();
        std::string_view line;
        const bool whole = lines_.next(window, line);
        const std::size_t end = whole ? window.offset_of(end_of(line)) : window.bytes.size();
        if (end > start && end - (length_ ? length_->offset : start) > context_.settings.max_size) {
            context_.at_line(whole ? lines_.number() : lines_.next_number());
            context_.report_oversized("an HTTP head");
            passing_ = true;
            return false;
        }
        if (!whole && (!window.at_end || start_line_.empty())) {
            return false;
        }
        if (whole && (start_line_.empty() || !trim(line).empty())) {
            read_header(window, line);
            continue;
        }
        // A body's length counts from after the LF of a CRLF, so that has to be waited for.
        if (whole && window.bytes.ends_with('\r') && lines_.position() == window.bytes.size() &&
            !window.at_end) {
            lines_.rewind(start, lines_.number());
            return false;
        }
        start_body(lines_.position(), lines_.next_number());
        return true;
    }
}

void HttpForm::start_body(std::size_t offset, std::uint64_t line) {
    Context inner = context_;
    inner.first_line = line;
    body_.emplace(inner, AnyForm::Hints{.http_body = true});
    body_start_ = body_at_ = searched_ = offset;
    after_line_end_ = true;
}

void HttpForm::read_header(const framing::Window& window, std::string_view line) {
    if (start_line_.empty()) {
        if (framing::is_start_line(line)) {
            start_line_ = trim(line);
            start_line_number_ = lines_.number();
            status_ = framing::status_of(line);
            context_.pipeline.http_status =
                status_.value_or(0) >= first_error_status ? *status_ : 0;
            errors_before_ = context_.pipeline.progress().errors;
            retry_after_.clear();
            date_.reset();
        }
    } else if (const auto wait = framing::header_value(line, "retry-after")) {
        retry_after_ = *wait;
    } else if (const auto date = framing::header_value(line, "date")) {
        date_ = framing::parse_date(*date);
    } else if (const auto digits = framing::content_length_of(line)) {
        const std::uint64_t stated = *parse_count(*digits);
        if (stated <= context_.settings.max_size &&
            (context_.settings.change_anything() || context_.drop_comments)) {
            length_ = {stated, window.offset_of(digits->data()), digits->size()};
        }
    }
}

// Returns whether the body is whole.
bool HttpForm::read_body(const framing::Window& window, Edits& edits) {
    const Limit limit = find_limit(window);
    const std::string_view part = window.bytes.substr(body_at_, limit.offset - body_at_);
    Edits own(part);
    body_at_ += body_->consume({part, limit.ends}, own);
    if (length_) {
        held_edits_.rebase(window.bytes.substr(body_start_));
        held_edits_.merge(own, part);
        settle_length(window, limit, edits);
    } else {
        edits.merge(own, part);
    }
    if (!limit.ends) {
        return false;
    }
    const bool more = limit.offset < window.bytes.size();
    if (!std::exchange(after_whole_, limit.by_length) && (!more || !body_->blank())) {
        end_message(); // else it was no final head: 100 Continue, a redirect, a proxy's answer
    }
    if (limit.by_length) {
        start_body(limit.offset, body_->line());
        return true;
    }
    lines_.rewind(limit.offset, body_->line());
    body_.reset();
    start_line_.clear();
    return more;
}

// The next message starts on a line of its own, or right after a body of the stated length.
HttpForm::Limit HttpForm::find_limit(const framing::Window& window) {
    const std::string_view mark = status_ ? next_response : next_request;
    const std::size_t stated_end = length_ ? body_start_ + length_->stated : std::string_view::npos;
    const std::string_view bytes = window.bytes;
    while (searched_ <= bytes.size()) {
        if (searched_ == stated_end && stated_end > body_start_ &&
            looks_whole(bytes.substr(body_start_, length_->stated))) {
            return {searched_, true, true};
        }
        if (searched_ == bytes.size()) {
            break;
        }
        if (after_line_end_ || searched_ == stated_end) {
            const std::string_view next = bytes.substr(searched_, mark.size());
            if (next == mark || (mark.starts_with(next) && !window.at_end)) {
                return {searched_, next == mark};
            }
        }
        const std::size_t line_end =
            window.offset_of(find_line_end(&bytes[searched_], end_of(bytes)));
        after_line_end_ =
            line_end < bytes.size() && (line_end < stated_end || stated_end <= searched_);
        searched_ = std::min(
            {line_end + 1, bytes.size(), stated_end > searched_ ? stated_end : bytes.size()});
    }
    return {bytes.size(), window.at_end};
}

// Corrects the length if it matched the body but for the whitespace that an editor adds, and lets
// the message go once that is known either way.
void HttpForm::settle_length(const framing::Window& window, const Limit& limit, Edits& edits) {
    const std::string_view body = window.bytes.substr(body_start_, limit.offset - body_start_);
    constexpr std::size_t max_slack = 64;
    const std::string_view beyond =
        body.substr(std::min<std::size_t>(length_->stated, body.size()));
    const bool too_long = beyond.size() > max_slack || !trim(beyond).empty();
    if (!too_long && !limit.ends) {
        return;
    }
    const std::size_t corrected = held_edits_.size_after(length_->stated);
    if (!too_long && body.size() >= length_->stated && corrected != length_->stated) {
        edits.replace(window.bytes.substr(length_->offset, length_->digits),
                      std::to_string(corrected));
    }
    edits.merge(held_edits_, body);
    held_edits_.clear();
    length_.reset();
}

void HttpForm::end_message() {
    chat::Pipeline& pipeline = context_.pipeline;
    last_body_start_ = body_->start();
    // A date is on the server's clock, so it is measured against the server's own if that is given.
    pipeline.retry_after =
        framing::parse_retry_after(retry_after_, date_.value_or(std::time(nullptr)));
    if (pipeline.http_status != 0 && pipeline.progress().errors == errors_before_) {
        context_.at_line(start_line_number_);
        const std::string_view reason =
            std::string_view(start_line_).substr(start_line_.find(' ') + 4);
        pipeline.report(
            chat::UpstreamError::from_page(body_->blank() ? trim(reason) : trim(body_->start())));
        pipeline.end_stream(false);
    } else if (status_ && body_->blank()) {
        pipeline.report_timeout();
        context_.report(chat::Verdict::incomplete, "incomplete: the response has no body");
    }
    pipeline.http_status = 0;
}

std::string HttpForm::heartbeat() const {
    return body_ && !length_ && !passing_ ? body_->heartbeat() : "";
}

} // namespace ra::filter
