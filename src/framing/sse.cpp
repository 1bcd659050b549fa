#include "framing/sse.hpp"

#include <algorithm>
#include <utility>

namespace ra::framing {
namespace {

using Kind = SsePiece::Kind;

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

bool SseFramer::next(const Window& window, SsePiece& piece) {
    while (true) {
        if (lines_.skip_line_feed(window) && gave_idle_) [[unlikely]] {
            return give(Kind::line_feed, window, {}, piece);
        }
        if (state_ == State::idle || state_ == State::skipping_event) {
            held_ = lines_.position();
        }
        std::string_view line;
        if (!lines_.next(window, line)) {
            return run_dry(window, piece);
        }
        gave_idle_ = after_blank_ = false;
        if (skipping_line_) [[unlikely]] {
            skipping_line_ = false;
        } else if (take_line(window, line, piece)) {
            return true;
        }
    }
}

// Passes the blank line after data that has been given, for which there is no piece.
void SseFramer::end_given_event(const Window& window) {
    const std::string_view rest = lines_.upcoming(window);
    if (std::string_view line; state_ == State::idle && has_data_ && !rest.empty() &&
                               is_line_break(rest.front()) && lines_.next(window, line)) {
        SsePiece none;
        gave_idle_ = false;
        take_blank(window, none);
    }
}

bool SseFramer::take_line(const Window& window, std::string_view line, SsePiece& piece) {
    if (window.offset_of(end_of(line)) - held_ > max_size_ && !line.empty()) [[unlikely]] {
        return give_oversized(window, lines_.number(), piece);
    }
    if (state_ == State::idle) {
        line = without_bom(line); // of a file that was appended to another
    }
    if (has_prefix(line, data_field) && state_ < State::gathering) [[likely]] {
        if (const std::string_view payload = trim(line.substr(data_field.size())); !payload.empty())
            [[likely]] {
            return give(Kind::data, window, payload, piece);
        }
    }
    if (trim_front(line).empty()) {
        return take_blank(window, piece);
    }
    return take_field(window, line, piece);
}

bool SseFramer::take_blank(const Window& window, SsePiece& piece) {
    bool given = false;
    if (state_ == State::gathering) {
        given = give_gathered(window, piece);
    } else if (named_error_) {
        given = give(Kind::error, window, {}, piece);
    } else if (!has_data_ && (has_comment_ || state_ == State::holding_fields)) {
        given = give(Kind::empty_block, window, {}, piece);
    }
    state_ = State::idle;
    has_data_ = has_comment_ = false;
    after_blank_ = true;
    return given;
}

bool SseFramer::take_field(const Window& window, std::string_view line, SsePiece& piece) {
    if (state_ == State::skipping_event) {
        return false;
    }
    const std::string_view name = line.substr(0, line.find(':'));
    const std::string_view value = trim(line.substr(std::min(name.size() + 1, line.size())));
    if (name == "event") {
        named_error_ = value == "error";
    }
    if (state_ == State::gathering) {
        gathered_ = window.offset_of(end_of(line)) - held_;
        return false;
    }
    if (name.empty()) {
        return state_ == State::idle && give(Kind::comment, window, value, piece);
    }
    if (name == "error") {
        return give(Kind::error, window, value, piece);
    }
    if (!is_field(name, line)) {
        return give(Kind::stray, window, trim(line), piece);
    }
    state_ = State::holding_fields;
    return false;
}

bool SseFramer::run_dry(const Window& window, SsePiece& piece) {
    if (window.at_end) {
        if (state_ == State::gathering) {
            give_gathered(window, piece);
            return piece.cut = true;
        }
        if (state_ == State::holding_fields && (named_error_ || !has_data_)) {
            return give(named_error_ ? Kind::error : Kind::empty_block, window, {}, piece);
        }
        state_ = State::idle;
        return false;
    }
    const std::string_view partial = lines_.partial(window);
    const bool oversized =
        !skipping_line_ && !partial.empty() && window.bytes.size() - held_ > max_size_;
    if (skipping_line_ || oversized) {
        skipping_line_ = true;
        after_blank_ = false;
        lines_.skip(partial.size());
    }
    return oversized && give_oversized(window, lines_.next_number(), piece);
}

bool SseFramer::give(Kind kind, const Window& window, std::string_view payload, SsePiece& piece) {
    piece.kind = kind;
    piece.raw = {window.bytes.data() + held_, lines_.position() - held_};
    piece.payload = payload;
    piece.line = lines_.number();
    piece.named_error = std::exchange(named_error_, false);
    piece.mid_event = has_data_;
    piece.cut = false;
    gave_idle_ = kind == Kind::comment || kind == Kind::empty_block;
    has_comment_ = has_comment_ || kind == Kind::comment;
    has_data_ = has_data_ || (!gave_idle_ && kind != Kind::line_feed);
    state_ = State::idle;
    return true;
}

bool SseFramer::give_gathered(const Window& window, SsePiece& piece) {
    give(Kind::lines, window, window.bytes.substr(held_ + payload_, gathered_ - payload_), piece);
    piece.line = gathering_line_;
    return true;
}

bool SseFramer::give_oversized(const Window& window, std::uint64_t line, SsePiece& piece) {
    if (state_ == State::skipping_event) {
        return false;
    }
    const bool gathering = state_ == State::gathering;
    give(Kind::oversized, window, {}, piece);
    piece.line = gathering ? gathering_line_ : line;
    state_ = gathering ? State::skipping_event : State::idle;
    return true;
}

void SseFramer::gather(const Window& window, const SsePiece& piece) {
    state_ = State::gathering;
    payload_ = window.offset_of(piece.payload.data()) - held_;
    gathered_ = payload_ + piece.payload.size();
    gathering_line_ = piece.line;
    named_error_ = piece.named_error;
    has_data_ = piece.mid_event;
}

std::size_t SseFramer::release() {
    const bool holds = state_ == State::holding_fields || state_ == State::gathering;
    const std::size_t count = holds ? held_ : lines_.position();
    lines_.drop_front(count);
    held_ = 0;
    return count;
}

} // namespace ra::framing
