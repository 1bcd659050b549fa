#include "framing/records.hpp"

#include "json/scalars.hpp"

#include <utility>

namespace ra::framing {
namespace {

using Kind = Frame::Kind;
using Damage = json::BracketMatcher::Damage;

constexpr unsigned max_rereads = 4;

// Removes the first of the values that stand back to back in a record, and returns it.
std::string_view pop_value(std::string_view& values) {
    const std::string_view value = values.substr(0, json::BracketMatcher().feed(values));
    values = trim_front(values.substr(value.size()));
    return value;
}

std::string describe(Damage damage) {
    return describe_invalid(
        damage == Damage::depth ? json::too_deep
        : damage == Damage::open_string
            ? "a line ends inside a string"
            : "a comma or bracket is missing, or text stands outside the value");
}

} // namespace

std::size_t RecordFramer::read(const Window& window, Edits& edits) {
    window_ = window;
    edits_ = &edits;
    guessed_until_ = 0;
    lines_.skip_line_feed(window);
    do {
        for (std::string_view line; lines_.next(window, line); mid_line_ = false) {
            state_ == State::between   ? start_record(line)
            : state_ == State::open    ? extend_record(line)
            : state_ == State::passing ? pass_line(line)
                                       : resume_at(line);
        }
    } while (window.at_end && !on_end());
    if (!window.at_end) {
        on_partial_line();
    }
    const std::size_t finished = state_ == State::open ? start_ : lines_.position();
    lines_.drop_front(finished);
    start_ = 0;
    return finished;
}

// Most records are one line, so that is parsed before any brackets are counted.
void RecordFramer::start_record(std::string_view line) {
    line = trim_front(line);
    start_line_ = lines_.number();
    if (line.size() > context_.max_size) {
        emit_oversized();
        pass_line(line);
        return;
    }
    line = trim_front(without_bom(line)); // Files may have been joined.
    const std::string_view text = trim_back(line);
    if (text.empty()) {
        return;
    }
    if (text.size() == 1 && read_pretty_record(text)) {
        return;
    }
    if (!context_.parser.parse(text)) [[likely]] {
        emit(Kind::document, text, start_line_);
    } else if (text == "[DONE]" || json::is_scalar(text)) {
        emit(text == "[DONE]" ? Kind::end_mark : Kind::text, text, start_line_);
    } else {
        start_ = window_.offset_of(line.data());
        brackets_ = {};
        first_place_.reset();
        state_ = State::open;
        extend_record(line);
    }
}

// A pretty record mostly ends at the first bracket that starts a line. If all up to there is valid,
// no brackets have to be counted.
[[gnu::noinline]] bool RecordFramer::read_pretty_record(std::string_view opening) {
    const std::string_view rest = between(opening.data(), end_of(window_.bytes));
    if (window_.offset_of(rest.data()) < guessed_until_) {
        return false;
    }
    const char* const last_break =
        find_pair(rest.data(), end_of(rest), '\n', opening == "[" ? ']' : '}');
    const char* const end = std::min(last_break + 2, end_of(rest));
    const std::string_view text = between(opening.data(), end);
    guessed_until_ = window_.offset_of(end);
    const bool ends_line =
        end != end_of(rest) ? is_line_break(*end) : window_.at_end && last_break != end;
    if (!ends_line || text.size() > context_.max_size || context_.parser.parse(text)) {
        return false;
    }
    std::string_view closing;
    lines_.rewind(window_.offset_of(last_break + 1), start_line_ + count_line_ends(text));
    lines_.next(window_, closing);
    emit(Kind::document, text, start_line_);
    return true;
}

void RecordFramer::extend_record(std::string_view line) {
    const std::size_t size = window_.offset_of(end_of(line)) - start_;
    if (size > context_.max_size && !line.empty()) {
        emit_oversized();
        pass_line(line);
        return;
    }
    if (line.starts_with('{') && size > line.size()) {
        last_place_ = {size - line.size(), lines_.number()};
        first_place_ = first_place_.value_or(last_place_);
    }
    brackets_.feed_all(line);
    brackets_.end_line();
    if (const Damage damage = brackets_.damage(); damage == Damage::open_string && !first_place_) {
        open_string_line_ = lines_.number();
        resume();
    } else if (damage != Damage::none) {
        emit(Kind::invalid, describe(damage), first_place_ ? start_line_ : lines_.number());
        resume();
    } else if (!brackets_.open()) {
        state_ = State::between;
        on_values(trim_back(window_.bytes.substr(start_, size)));
    }
}

// Of several values in one record, none is edited unless all are valid.
void RecordFramer::on_values(std::string_view text) {
    if (!context_.parser.parse(text)) {
        emit(Kind::document, text, start_line_);
        return;
    }
    LineCounter lines(text.data(), start_line_);
    for (std::string_view rest = text; !rest.empty();) {
        if (const json::ParseError error = context_.parser.parse(pop_value(rest))) {
            emit(Kind::invalid, describe_invalid(error.cause), lines.line_at(error.at));
            resume();
            return;
        }
    }
    while (!text.empty()) {
        const std::string_view value = pop_value(text);
        context_.parser.parse(value);
        emit(Kind::document, value, lines.line_at(value.data()));
    }
}

void RecordFramer::pass_line(std::string_view line) {
    brackets_.feed_all(line);
    brackets_.end_line();
    if (brackets_.damage() != Damage::none) {
        state_ = State::resuming;
    } else if (!brackets_.open()) {
        state_ = State::between;
    }
}

void RecordFramer::resume_at(std::string_view line) {
    if (!trim_front(line).empty()) {
        emit_open_string();
    }
    if (!mid_line_ && line.starts_with('{')) {
        state_ = State::between;
        start_record(line);
    }
}

// What is known to pass unread does so as it comes, so that memory stays bounded.
void RecordFramer::on_partial_line() {
    std::string_view partial = lines_.partial(window_);
    if (state_ == State::resuming && !mid_line_ && partial.starts_with('{')) {
        state_ = State::between;
    }
    if (!trim_front(partial).empty()) {
        emit_open_string();
    }
    if (state_ == State::between) {
        lines_.skip(partial.size() - trim_front(partial).size());
        partial = trim_front(partial);
        start_ = lines_.position();
        start_line_ = lines_.next_number();
    }
    if (holds_input() && !partial.empty() && window_.bytes.size() - start_ > context_.max_size) {
        emit_oversized();
    }
    if (state_ == State::passing) {
        brackets_.feed_all(partial);
    }
    if (!holds_input() && !partial.empty()) {
        lines_.skip(partial.size());
        mid_line_ = true;
    }
}

// Returns false if there are lines of a cut record to read again.
bool RecordFramer::on_end() {
    if (state_ == State::open) {
        emit(Kind::cut, {}, start_line_);
        resume();
        return false;
    }
    if (open_string_line_) {
        emit(Kind::cut, {}, *open_string_line_);
    }
    const Handled handled = context_.sink.on_frame({Kind::end, frame_.line}, *edits_);
    if (const std::string_view end = lines_.usual_ending(); !handled.added_chunk.empty()) {
        edits_->replace(end_point(window_.bytes), lines_.mid_line() ? end : "", handled.added_chunk,
                        end);
    }
    return true;
}

// Broken lines that nest in each other all fail at one place. Going back to each in turn would read
// what lies between a thousand times, so after a few it goes back only to the last.
void RecordFramer::resume() {
    state_ = State::resuming;
    rereads_ = lines_.number() == std::exchange(failed_at_, lines_.number()) ? rereads_ + 1 : 0;
    if (first_place_) {
        const bool hurries = rereads_ >= max_rereads || brackets_.damage() == Damage::depth;
        const Place place = hurries ? last_place_ : *first_place_;
        lines_.rewind(start_ + place.offset, place.line);
    }
}

void RecordFramer::emit(Kind kind, std::string_view text, std::uint64_t line) {
    frame_.kind = kind;
    frame_.line = line;
    frame_.text = text;
    frame_.document = kind == Kind::document ? context_.parser.parsed() : json::Parsed();
    if (const Handled handled = context_.sink.on_frame(frame_, *edits_);
        !handled.added_chunk.empty()) {
        edits_->replace(start_point(text), handled.added_chunk, lines_.ending_before());
    }
    frame_.is_first = false;
}

void RecordFramer::emit_oversized() {
    brackets_ = state_ == State::open ? brackets_ : json::BracketMatcher();
    state_ = State::passing;
    emit(Kind::invalid, describe_oversized("a record", context_.max_size), start_line_);
}

void RecordFramer::emit_open_string() {
    if (const auto line = std::exchange(open_string_line_, std::nullopt)) {
        emit(Kind::invalid, describe(Damage::open_string), *line);
    }
}

} // namespace ra::framing
