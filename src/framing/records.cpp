#include "framing/records.hpp"

#include <utility>

namespace ra::framing {
namespace {

using Kind = Record::Kind;
using Damage = json::BracketMatcher::Damage;

constexpr unsigned max_rereads = 4;

} // namespace

bool RecordFramer::next(const Window& window, Record& record) {
    while (true) {
        lines_.skip_line_feed(window);
        std::string_view line;
        if (!lines_.next(window, line)) {
            return run_dry(window, record);
        }
        const bool given = state_ == State::between   ? start_record(window, line, record)
                           : state_ == State::open    ? extend_record(window, line, record)
                           : state_ == State::passing ? pass_line(line)
                                                      : resume_at(window, line, record);
        mid_line_ = false;
        if (given) {
            return true;
        }
    }
}

bool RecordFramer::start_record(const Window& window, std::string_view line, Record& record) {
    line = trim_front(line);
    if (line.empty()) {
        return false;
    }
    start_ = window.offset_of(line.data());
    start_line_ = lines_.number();
    if (line.size() > max_size_) [[unlikely]] {
        brackets_ = {};
        give_oversized(record);
        pass_line(line);
        return true;
    }
    line = trim(without_bom(line)); // of a file that was appended to another
    start_ = window.offset_of(line.data());
    record = {Kind::line, line, start_line_};
    return !line.empty();
}

bool RecordFramer::extend_record(const Window& window, std::string_view line, Record& record) {
    const std::size_t size = window.offset_of(end_of(line)) - start_;
    if (size > max_size_ && !line.empty()) {
        give_oversized(record);
        pass_line(line);
        return true;
    }
    if (line.starts_with('{') && size > line.size()) {
        last_resume_ = {size - line.size(), lines_.number()};
        resume_ = resume_.value_or(last_resume_);
    }
    brackets_.feed_all(line);
    brackets_.end_line();
    const Damage damage = brackets_.damage();
    if (damage == Damage::none) {
        if (brackets_.open()) {
            return false;
        }
        record = {Kind::values, trim_back(window.bytes.substr(start_, size)), start_line_};
        state_ = State::between;
        return true;
    }
    record = {Kind::damaged, {}, resume_ ? start_line_ : lines_.number(), damage};
    if (damage == Damage::open_string && !resume_) {
        doubtful_ = record;
    }
    resume();
    return !doubtful_;
}

bool RecordFramer::pass_line(std::string_view line) {
    brackets_.feed_all(line);
    brackets_.end_line();
    if (brackets_.damage() != Damage::none) {
        state_ = State::resuming;
    } else if (!brackets_.open()) {
        state_ = State::between;
    }
    return false;
}

bool RecordFramer::resume_at(const Window& window, std::string_view line, Record& record) {
    if (!mid_line_ && line.starts_with('{')) {
        lines_.rewind(window.offset_of(line.data()), lines_.number());
        state_ = State::between;
    }
    if (!doubtful_ || trim_front(line).empty()) {
        return false;
    }
    record = *std::exchange(doubtful_, std::nullopt);
    return true;
}

bool RecordFramer::run_dry(const Window& window, Record& record) {
    if (window.at_end) {
        if (doubtful_) {
            record = {Kind::cut, {}, std::exchange(doubtful_, std::nullopt)->line};
            return true;
        }
        if (state_ != State::open) {
            return false;
        }
        record = {Kind::cut, {}, start_line_};
        resume();
        return true;
    }
    std::string_view partial = lines_.partial(window);
    bool given = false;
    if (state_ == State::resuming && !mid_line_ && partial.starts_with('{')) {
        state_ = State::between;
    }
    if (doubtful_ && !trim_front(partial).empty()) {
        record = *std::exchange(doubtful_, std::nullopt);
        return true;
    }
    if (state_ == State::between) {
        lines_.skip(partial.size() - trim_front(partial).size());
        partial = trim_front(partial);
        start_ = lines_.position();
        start_line_ = lines_.next_number();
    }
    if (between_records() && !partial.empty() && window.bytes.size() - start_ > max_size_) {
        brackets_ = state_ == State::open ? brackets_ : json::BracketMatcher();
        given = give_oversized(record);
    }
    if (state_ == State::passing) {
        brackets_.feed_all(partial);
    }
    if (!between_records() && !partial.empty()) {
        lines_.skip(partial.size());
        mid_line_ = true;
    }
    return given;
}

bool RecordFramer::give_oversized(Record& record) {
    record = {Kind::oversized, {}, start_line_};
    state_ = State::passing;
    return true;
}

void RecordFramer::reject(const Record& record) {
    if (record.kind == Kind::values) {
        resume();
        return;
    }
    lines_.rewind(start_, start_line_);
    brackets_ = {};
    resume_.reset();
    state_ = State::open;
}

// Broken lines that nest in each other all fail at one place. Going back to each in turn would read
// what lies between a thousand times, so after a few it goes back only to the last.
void RecordFramer::resume() {
    state_ = State::resuming;
    rereads_ = lines_.number() == std::exchange(failed_at_, lines_.number()) ? rereads_ + 1 : 0;
    if (resume_ && (rereads_ >= max_rereads || brackets_.damage() == Damage::depth)) {
        resume_ = last_resume_;
    }
    if (resume_) {
        lines_.rewind(start_ + resume_->offset, resume_->line);
    }
}

std::size_t RecordFramer::release() {
    const std::size_t count = state_ == State::open ? start_ : lines_.position();
    lines_.drop_front(count);
    start_ = 0;
    return count;
}

} // namespace ra::framing
