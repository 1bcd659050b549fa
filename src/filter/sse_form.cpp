#include "filter/sse_form.hpp"

#include "framing/sse_event.hpp"
#include "json/brackets.hpp"

namespace ra::filter {
namespace {

using chat::UpstreamError;
using chat::Verdict;
using Kind = framing::SsePiece::Kind;

} // namespace

std::size_t SseForm::consume(const framing::Window& window, Edits& edits) {
    framing::SsePiece piece;
    while (take_usual_events(window, edits), framer_.next(window, piece)) {
        context_.at_line(piece.line);
        take(window, piece, edits);
        place_added_chunk(piece.raw.data(), piece.mid_event, edits);
    }
    if (window.at_end) {
        finish(window, edits);
    }
    return framer_.release();
}

// Events of one line whose shape the memo knows, which is most of them.
void SseForm::take_usual_events(const framing::Window& window, Edits& edits) {
    for (std::string_view data; !(data = framer_.upcoming_data(window)).empty();) {
        const char* const start = window.bytes.data() + framer_.lines().position();
        const std::uint64_t number = line();
        const std::string_view payload = context_.scanner.recognize(data);
        if (payload.empty() || !framer_.pass_event(window, payload)) {
            return;
        }
        context_.at_line(number);
        has_content_ = true;
        context_.pipeline.take(context_.scanner.body(), chat::Framing::event, edits);
        place_added_chunk(start, false, edits);
    }
}

[[gnu::always_inline]] inline void SseForm::place_added_chunk(const char* at, bool mid_event,
                                                              Edits& edits) {
    if (const std::string_view chunk = context_.pipeline.take_added_chunk(); !chunk.empty())
        [[unlikely]] {
        const std::string_view end = framer_.lines().ending_before();
        edits.replace(point(at), mid_event ? end : "", "data: ", chunk, end, end);
    }
}

void SseForm::take(const framing::Window& window, const framing::SsePiece& piece, Edits& edits) {
    switch (piece.kind) {
    case Kind::data:
        take_data(window, piece, edits);
        break;
    case Kind::lines:
        take_lines(piece, edits);
        return;
    case Kind::error:
        if (!context_.scanner.scan(piece.payload)) {
            const chat::Body body = context_.scanner.body();
            const json::Value error = chat::find_error(body);
            context_.pipeline.report(UpstreamError::from_value(error ? error : body.object()));
        } else {
            context_.pipeline.report(UpstreamError::from_text(piece.payload));
        }
        break;
    case Kind::stray:
        if (piece.payload.starts_with('{') && json::is_unfinished(piece.payload)) {
            gathering_stray_ = true;
            framer_.gather(window, piece);
        } else {
            take_stray(piece.payload);
        }
        break;
    case Kind::comment:
        context_.pipeline.keep_alive();
        [[fallthrough]];
    case Kind::empty_block:
    case Kind::line_feed:
        if (context_.drop_comments) {
            edits.erase(piece.raw);
        }
        return;
    case Kind::oversized:
        context_.report_oversized("an event");
        has_content_ = true;
        return;
    }
    has_content_ = true;
    if (context_.drop_comments && !framer_.gathering()) {
        framing::erase_comments(piece.raw, edits);
    }
}

void SseForm::take_data(const framing::Window& window, const framing::SsePiece& piece,
                        Edits& edits) {
    if (is_word(piece.payload, "[DONE]")) {
        context_.pipeline.end_stream(true);
    } else if (const json::ParseError parse_error = context_.scanner.scan(piece.payload))
        [[unlikely]] {
        take_other_data(window, piece, parse_error);
    } else {
        take_body(piece, edits);
    }
}

void SseForm::take_body(const framing::SsePiece& piece, Edits& edits) {
    const chat::Body body = context_.scanner.body();
    context_.pipeline.take(body, chat::Framing::event, edits);
    if (piece.named_error && !chat::find_error(body)) [[unlikely]] {
        context_.pipeline.report(UpstreamError::from_value(body.object()));
    }
}

void SseForm::take_other_data(const framing::Window& window, const framing::SsePiece& piece,
                              json::ParseError parse_error) {
    if (json::is_unfinished(piece.payload)) {
        gathering_stray_ = false;
        framer_.gather(window, piece);
    } else {
        report_unread(piece, piece.payload, parse_error);
    }
}

void SseForm::take_lines(const framing::SsePiece& piece, Edits& edits) {
    Edits own(piece.raw);
    if (gathering_stray_) {
        take_stray(piece.payload);
    } else {
        const framing::JoinedData joined(piece.payload);
        if (const json::ParseError parse_error = context_.scanner.scan(joined.text())) {
            report_unread(piece, joined.text(), parse_error);
        } else {
            Edits of_data(joined.text());
            take_body(piece, of_data);
            joined.carry_back(of_data, own);
        }
    }
    if (!context_.drop_comments) {
        edits.merge(own, piece.raw);
        return;
    }
    const std::string edited = own.applied(piece.raw);
    Edits comments(edited);
    framing::erase_comments(edited, comments);
    if (!own.empty() || !comments.empty()) {
        edits.replace(piece.raw, comments.applied(edited));
    }
}

// Some servers break off a stream with a plain JSON error.
void SseForm::take_stray(std::string_view text) {
    const Buffer value(text.substr(0, json::BracketMatcher().feed(text)));
    if (!context_.scanner.scan(value.view())) {
        const chat::Body body = context_.scanner.body();
        if (const json::Value error = chat::find_error(body);
            error || chat::is_unwrapped_error(body.object())) {
            context_.pipeline.report(UpstreamError::from_value(error ? error : body.object()));
            return;
        }
    }
    context_.report(Verdict::malformed, "a line that is no field of an event passed unchanged");
}

void SseForm::report_unread(const framing::SsePiece& piece, std::string_view text,
                            json::ParseError parse_error) {
    if (piece.named_error) {
        context_.pipeline.report(UpstreamError::from_text(text));
    } else if (piece.cut && json::is_unfinished(text)) {
        context_.report_cut();
        if (!context_.continues) {
            context_.pipeline.end_stream(false);
        }
    } else if (text.starts_with('{') || parse_error.cause == json::too_deep ||
               chat::hints_at_chat(text)) {
        context_.report_invalid(parse_error.cause);
    } else {
        context_.pipeline.keep_alive(); // such as "ping"
    }
}

void SseForm::finish(const framing::Window& window, Edits& edits) {
    if (!has_content_) {
        context_.report_empty();
    }
    if (context_.continues) {
        return;
    }
    context_.pipeline.end_stream(false);
    if (const std::string_view chunk = context_.pipeline.take_added_chunk(); !chunk.empty()) {
        const std::string_view end = framer_.lines().usual_ending();
        edits.replace(end_point(window.bytes), framer_.lines().mid_line() ? end : "",
                      framer_.after_blank() ? "" : end, "data: ", chunk, end, end);
    }
}

std::string SseForm::heartbeat() const {
    // After a CR, an LF may still come, and must not make a blank line.
    const framing::Lines& lines = framer_.lines();
    return lines.mid_line() ? "" : std::string(": keep-alive").append(lines.usual_ending());
}

} // namespace ra::filter
