#include "framing/http_framer.hpp"

#include "json/brackets.hpp"

#include <array>
#include <span>
#include <utility>

namespace ra::framing {
namespace {

// A line that starts with one of these ends a body. In a .http file, `###` separates requests, and
// comments, variables, scripts and the names of files may follow a request's body.
constexpr auto after_response = std::to_array<std::string_view>({"HTTP/", "###", "POST "});
constexpr auto after_request =
    std::to_array<std::string_view>({"HTTP/", "#", "//", "@", ">", "< ", "<@", "<>"});

// There is no answer while only the start of a mark has come.
std::optional<bool> starts_with_mark(const Window& rest, bool in_request) {
    bool may_be = false;
    for (const std::string_view mark :
         in_request ? std::span<const std::string_view>(after_request) : after_response) {
        if (rest.bytes.starts_with(mark)) {
            return true;
        }
        may_be = may_be || (mark.starts_with(rest.bytes) && !rest.at_end);
    }
    return may_be ? std::nullopt : std::optional(false);
}

// Whether a body of the stated length is all there, and the length no leftover of another text.
bool looks_whole(std::string_view body) {
    constexpr std::size_t enough_to_tell = 8;
    body = trim(without_bom(body));
    const Syntax syntax = sniff({body, true});
    if (syntax == Syntax::json) {
        json::BracketMatcher brackets;
        return brackets.feed(body) == body.size() && !brackets.open();
    }
    return syntax == Syntax::sse ? body.ends_with("[DONE]") : body.size() >= enough_to_tell;
}

} // namespace

std::size_t HttpFramer::read(const Window& window, Edits& edits) {
    while (!passing_ && (body_ ? read_body(window, edits) : read_head(window, edits))) {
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
    released_any_ = released_any_ || finished > 0;
    return finished;
}

// Returns whether the head is whole.
bool HttpFramer::read_head(const Window& window, Edits& edits) {
    while (true) {
        lines_.skip_line_feed(window);
        const std::size_t start = lines_.position();
        std::string_view line;
        const bool whole = lines_.next(window, line);
        const std::size_t end = whole ? window.offset_of(end_of(line)) : window.bytes.size();
        if (end > start && end - (length_ ? length_->offset : start) > context_.max_size) {
            emit(Frame::Kind::invalid, whole ? lines_.number() : lines_.next_number(),
                 describe_oversized("an HTTP head", context_.max_size), edits);
            passing_ = true;
            return false;
        }
        if (!whole && (!window.at_end || head_.line == 0)) {
            return false;
        }
        if (whole && starts_body(line)) {
            lines_.rewind(start, lines_.number());
        } else if (whole && (head_.line == 0 || !trim(line).empty())) {
            read_header(window, line);
            continue;
        } else if (whole && window.bytes.ends_with('\r') &&
                   lines_.position() == window.bytes.size() && !window.at_end) {
            // A body's length counts from after the LF of a CRLF, so that has to be waited for.
            lines_.rewind(start, lines_.number());
            return false;
        }
        emit(Frame::Kind::head, head_.line, {}, edits);
        has_length_ = length_.has_value();
        start_body(lines_.position(), lines_.next_number());
        return true;
    }
}

void HttpFramer::start_body(std::size_t offset, std::uint64_t line) {
    Context inner = context_;
    inner.first_line = line;
    body_.emplace(inner, Hints{.http_body = true});
    body_start_ = body_at_ = searched_ = offset;
    at_line_start_ = true;
}

// The blank line before a body may have been left out, or a comment may have stood before it.
bool HttpFramer::starts_body(std::string_view line) const {
    return line.starts_with('{') && !line.starts_with("{{") && !in_script_;
}

void HttpFramer::read_preamble(std::string_view line) {
    if (line.starts_with("###")) {
        separated_ = true;
        in_script_ = false;
    } else if (in_script_ || line.starts_with('<') || line.starts_with('>')) {
        in_script_ = (in_script_ || contains(line, "{%")) && !contains(line, "%}");
    } else if (is_start_line(line) || (separated_ && !is_preamble(line))) {
        head_ = read_start_line(line, lines_.number());
        separated_ = false;
    }
}

void HttpFramer::read_header(const Window& window, std::string_view line) {
    if (head_.line == 0) {
        read_preamble(line);
    } else if (const auto wait = header_value(line, "retry-after")) {
        head_.retry_after = *wait;
    } else if (const auto date = header_value(line, "date")) {
        head_.date = *date;
    } else if (const auto digits = header_value(line, "content-length")) {
        if (const auto stated = parse_count(*digits);
            stated && stated <= context_.max_size && (context_.may_edit || head_.status == 0)) {
            length_ = {*stated, window.offset_of(digits->data()), digits->size()};
        }
    }
}

// Returns whether the body is whole.
bool HttpFramer::read_body(const Window& window, Edits& edits) {
    const Limit limit = find_limit(window);
    const std::string_view part = window.bytes.substr(body_at_, limit.offset - body_at_);
    Edits own(part);
    body_at_ += body_->read({part, limit.ends}, own);
    if (length_) {
        held_edits_.rebase(window.bytes.substr(body_start_));
        held_edits_.merge(own, part);
        correct_length(window, limit, edits);
    } else {
        edits.merge(own, part);
    }
    if (!limit.ends) {
        return false;
    }
    const bool more = limit.offset < window.bytes.size();
    // A head with no body before another is not the final one, as with 100 Continue or a redirect.
    if (!std::exchange(after_whole_, limit.by_length) && (!more || !body_->start().empty())) {
        emit(Frame::Kind::message_end, body_->line(), body_->start(), edits);
    }
    if (limit.by_length) {
        start_body(limit.offset, body_->line());
        return true;
    }
    lines_.rewind(limit.offset, body_->line());
    body_.reset();
    head_ = {};
    return more;
}

// The next message starts on a line of its own, or right after a body of the stated length.
HttpFramer::Limit HttpFramer::find_limit(const Window& window) {
    const bool is_request = head_.status == 0;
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
        if (at_line_start_ || searched_ == stated_end) {
            if (const std::optional<bool> ends =
                    starts_with_mark({bytes.substr(searched_), window.at_end}, is_request);
                ends != false) {
                return {searched_, ends.has_value()};
            }
        }
        const std::size_t line_end =
            window.offset_of(find_line_end(&bytes[searched_], end_of(bytes)));
        if (const auto limit = is_request && !has_length_ ? find_joined_response(window, line_end)
                                                          : std::nullopt) {
            return *limit;
        }
        at_line_start_ =
            line_end < bytes.size() && (line_end < stated_end || stated_end <= searched_);
        searched_ = std::min(
            {line_end + 1, bytes.size(), stated_end > searched_ ? stated_end : bytes.size()});
    }
    return {bytes.size(), window.at_end};
}

// A status line may follow the last brace of a request. With no quote after it, it is in no string.
std::optional<HttpFramer::Limit> HttpFramer::find_joined_response(const Window& window,
                                                                  std::size_t line_end) {
    constexpr std::size_t longest_status_line = 256;
    const std::size_t from = line_end - std::min(line_end - searched_, longest_status_line);
    if (line_end == window.bytes.size() && !window.at_end) {
        at_line_start_ = at_line_start_ && from == searched_;
        return Limit{searched_ = from};
    }
    const std::string_view tail = window.bytes.substr(from, line_end - from);
    const std::size_t last = tail.find_last_of("}\"");
    if (last == std::string_view::npos || !tail.substr(last).starts_with("}HTTP/")) {
        return std::nullopt;
    }
    return Limit{from + last + 1, true};
}

// Corrects the length if it matched the body but for the whitespace that an editor adds, and lets
// the message go once that is known either way.
void HttpFramer::correct_length(const Window& window, const Limit& limit, Edits& edits) {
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

void HttpFramer::emit(Frame::Kind kind, std::uint64_t line, std::string_view text, Edits& edits) {
    static_cast<void>(
        context_.sink.on_frame({.kind = kind, .line = line, .text = text, .head = &head_}, edits));
}

std::optional<std::string> HttpFramer::heartbeat() const {
    if (!released_any_) {
        return std::nullopt;
    }
    return body_ && !length_ && !passing_ ? body_->heartbeat() : "";
}

} // namespace ra::framing
