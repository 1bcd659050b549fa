#include "framing/sse.hpp"

#include "framing/sse_event.hpp"
#include "json/brackets.hpp"

#include <algorithm>
#include <utility>

namespace ra::framing {
namespace {

using Kind = Frame::Kind;

// Clients ignore a field that they do not know. One that holds JSON is more likely damaged data.
bool is_field(std::string_view name, std::string_view line) {
    if (name == "event" || name == "id" || name == "retry" || name == "data") {
        return true;
    }
    return name.size() < line.size() && !contains(line, "{") &&
           std::ranges::all_of(name, [](char c) {
               return (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '-' || c == '_';
           });
}

} // namespace

std::size_t SseFramer::read(const Window& window, Edits& edits) {
    window_ = window;
    edits_ = &edits;
    if (lines_.skip_line_feed(window) && after_drop_) {
        edits.erase(window.bytes.substr(lines_.position() - 1, 1));
    }
    while (true) {
        if (idle()) {
            read_usual_events();
        }
        if (state_ == State::idle || state_ == State::skipping_event) {
            held_ = lines_.position();
        }
        std::string_view line;
        if (!lines_.next(window, line)) {
            break;
        }
        after_drop_ = after_blank_ = false;
        if (!std::exchange(skipping_line_, false)) {
            on_line(line);
        }
    }
    window.at_end ? on_end() : on_partial_line();
    const bool holds = state_ == State::holding_fields || state_ == State::gathering;
    const std::size_t finished = holds ? held_ : lines_.position();
    lines_.drop_front(finished);
    held_ = 0;
    return finished;
}

// Most events are one line of data whose shape is cached. The match also finds the line's end.
[[gnu::noinline]] void SseFramer::read_usual_events() {
    for (std::string_view rest;
         has_prefix(rest = between(window_.bytes.data() + lines_.position(), end_of(window_.bytes)),
         data_field);) {
        const char* const end = rest.data() + std::min(rest.size(), context_.max_size);
        const char* const value = rest.data() + data_field.size();
        rest = between(std::min(value + (*value == ' ' ? 1 : 0), end), end);
        const std::string_view payload = context_.parser.parse_prefix(rest);
        held_ = lines_.position();
        if (payload.empty() || !lines_.pass_with_blank(window_, end_of(payload))) {
            return;
        }
        frame_.line = lines_.next_number() - 2;
        frame_.document = context_.parser.parsed();
        emit(Kind::document, payload, *edits_);
        has_content_ = true;
        after_drop_ = false;
    }
}

void SseFramer::on_data(std::string_view payload) {
    frame_.line = lines_.number();
    if (payload == "[DONE]") {
        emit(Kind::end_mark, payload, *edits_);
    } else if (const json::ParseError error = context_.parser.parse(payload); !error) {
        frame_.document = context_.parser.parsed();
        emit(Kind::document, payload, *edits_);
    } else if (json::is_unfinished(payload)) {
        gather(payload, false);
        return;
    } else {
        on_unread(payload, error.cause, false);
    }
    close_data();
}

void SseFramer::on_line(std::string_view line) {
    if (!line.empty() && window_.offset_of(end_of(line)) - held_ > context_.max_size) {
        on_oversized(lines_.number());
        return;
    }
    line = state_ == State::idle ? without_bom(line) : line; // Files may have been joined.
    line = unindented(line, context_.indent);
    if (trim_front(line).empty()) {
        on_blank();
    } else if (state_ != State::skipping_event) {
        on_field(line);
    }
}

void SseFramer::on_field(std::string_view line) {
    const std::string_view name = line.substr(0, line.find(':'));
    const std::string_view value = trim(line.substr(std::min(name.size() + 1, line.size())));
    frame_.named_error = name == "event" ? value == "error" : frame_.named_error;
    if (state_ == State::gathering) {
        gathered_end_ = window_.offset_of(end_of(line)) - held_;
    } else if (name == "data" && !value.empty()) {
        on_data(value);
    } else if (name.empty() && state_ == State::idle) {
        frame_.line = lines_.number();
        emit(Kind::comment, value, *edits_);
        has_comment_ = true;
        drop_held();
    } else if (name == "error") {
        frame_.line = lines_.number();
        frame_.document = context_.parser.parse(value) ? json::Parsed() : context_.parser.parsed();
        emit(Kind::error, value, *edits_);
        close_data();
    } else if (name.empty() || is_field(name, line)) {
        state_ = State::holding_fields;
    } else if (line = trim(line); line.starts_with('{') && json::is_unfinished(line)) {
        gather(line, true);
    } else {
        frame_.line = lines_.number();
        on_stray(line);
        close_data();
    }
}

// Some servers break off a stream with a plain JSON error.
void SseFramer::on_stray(std::string_view text) {
    const Buffer value(text.substr(0, json::BracketMatcher().feed(text)));
    frame_.document =
        context_.parser.parse(value.view()) ? json::Parsed() : context_.parser.parsed();
    emit(Kind::stray, text, *edits_);
}

void SseFramer::on_blank() {
    if (state_ == State::gathering) {
        on_gathered(false);
    } else if (frame_.named_error) {
        frame_.line = lines_.number();
        on_unread({}, nullptr, false);
        close_data();
    } else if (!has_data_ && (has_comment_ || state_ == State::holding_fields)) {
        frame_.line = lines_.number();
        drop_held();
    }
    state_ = State::idle;
    has_data_ = has_comment_ = false;
    after_blank_ = true;
}

void SseFramer::on_gathered(bool cut) {
    const std::string_view lines = held().substr(gathered_begin_, gathered_end_ - gathered_begin_);
    const JoinedData data(lines);
    Edits of_event(held());
    if (gathering_stray_) {
        on_stray(lines);
    } else if (const json::ParseError error = context_.parser.parse(data.text())) {
        on_unread(data.text(), error.cause, cut);
    } else {
        Edits of_data(data.text());
        frame_.document = context_.parser.parsed();
        emit(Kind::document, data.text(), of_data);
        data.carry_back(of_data, of_event);
    }
    // A comment may stand inside a member that is removed, so it is erased from the result.
    const std::string edited = of_event.applied(held());
    Edits comments(edited);
    erase_comments(context_.drop_comments ? edited : std::string_view(), context_.indent, comments);
    comments.empty() ? edits_->merge(of_event, held())
                     : edits_->replace(held(), comments.applied(edited));
    frame_.named_error = false;
    has_content_ = true;
}

void SseFramer::on_unread(std::string_view text, const char* cause, bool cut) {
    frame_.document = {};
    frame_.cause = cause;
    cut = cut && !frame_.named_error && json::is_unfinished(text);
    emit(frame_.named_error ? Kind::error : cut ? Kind::cut : Kind::text, text, *edits_);
    // A chunk that closes the stream has to go before the broken event, where a client can read it.
    if (cut) {
        emit(Kind::end, {}, *edits_);
    }
}

void SseFramer::on_oversized(std::uint64_t line) {
    if (state_ != State::skipping_event) {
        frame_.line = state_ == State::gathering ? frame_.line : line;
        emit(Kind::invalid, describe_oversized("an event", context_.max_size), *edits_);
        frame_.named_error = false;
        has_content_ = has_data_ = true;
        state_ = state_ == State::gathering ? State::skipping_event : State::idle;
    }
}

// A line that is already too long passes as it comes.
void SseFramer::on_partial_line() {
    const std::string_view partial = lines_.partial(window_);
    if (!skipping_line_ && !partial.empty() && window_.bytes.size() - held_ > context_.max_size) {
        on_oversized(lines_.next_number());
        skipping_line_ = true;
    }
    if (skipping_line_) {
        after_blank_ = false;
        lines_.skip(partial.size());
    }
}

void SseFramer::on_end() {
    if (state_ == State::gathering) {
        on_gathered(true);
    } else if (const bool after_blank = after_blank_; state_ == State::holding_fields) {
        on_blank();
        after_blank_ = after_blank;
    }
    state_ = State::idle;
    if (!has_content_) {
        emit(Kind::empty, {}, *edits_);
    }
    const Handled handled = context_.sink.on_frame({Kind::end, frame_.line}, *edits_);
    if (const std::string_view end = lines_.usual_ending(); !handled.added_chunk.empty()) {
        edits_->replace(end_point(window_.bytes), lines_.mid_line() ? end : "",
                        after_blank_ ? "" : end, "data: ", handled.added_chunk, end, end);
    }
}

void SseFramer::gather(std::string_view payload, bool is_stray) {
    state_ = State::gathering;
    gathering_stray_ = is_stray;
    frame_.line = lines_.number();
    gathered_begin_ = window_.offset_of(payload.data()) - held_;
    gathered_end_ = gathered_begin_ + payload.size();
}

[[gnu::always_inline]] inline void SseFramer::emit(Kind kind, std::string_view text, Edits& edits) {
    frame_.kind = kind;
    frame_.text = text;
    frame_.is_record = kind == Kind::document && text.front() == '[';
    if (const Handled handled = context_.sink.on_frame(frame_, edits); !handled.added_chunk.empty())
        [[unlikely]] {
        const std::string_view end = lines_.ending_before();
        edits_->replace(start_point(held()), has_data_ ? end : "", "data: ", handled.added_chunk,
                        end, end);
    }
}

void SseFramer::close_data() {
    if (context_.drop_comments) {
        erase_comments(held(), context_.indent, *edits_);
    }
    state_ = State::idle;
    frame_.named_error = false;
    has_content_ = has_data_ = true;
}

void SseFramer::drop_held() {
    if (context_.drop_comments) {
        edits_->erase(held());
        after_drop_ = true;
    }
}

std::optional<std::string> SseFramer::heartbeat() const {
    // After a CR, an LF may still come, and must not make a blank line.
    return lines_.mid_line() ? "" : std::string(": keep-alive").append(lines_.usual_ending());
}

} // namespace ra::framing
