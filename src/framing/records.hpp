#pragma once

#include "framing/lines.hpp"
#include "json/brackets.hpp"

#include <cstdint>
#include <optional>
#include <string_view>

namespace ra::framing {

struct Record {
    enum class Kind : std::uint8_t {
        line,   // a first line, in the hope that it is all of its record
        values, // one or more values, to the end of the line on which the last closes
        damaged,
        cut, // the input ended inside it
        oversized,
    };

    Kind kind = Kind::line;
    std::string_view text; // trimmed; only for the first two kinds
    std::uint64_t line = 0;
    json::BracketMatcher::Damage damage = json::BracketMatcher::Damage::none;
};

// Frames JSON records: one body or many, compact or pretty, and JSON Lines.
class RecordFramer {
public:
    RecordFramer(std::size_t max_size, std::uint64_t first_line)
        : lines_(first_line), max_size_(max_size) {}

    bool next(const Window& window, Record& record);

    // Says that the record just given was not valid. A `line` is then followed to where it closes;
    // after `values`, reading resumes at the next line that starts with '{'.
    void reject(const Record& record);

    // Lets go of the window's bytes that no later record will show, and says how many they are.
    std::size_t release();

    const Lines& lines() const { return lines_; }
    bool idle() const { return state_ == State::between && lines_.idle(); }
    void skip_lines(std::uint64_t count) { lines_.count_skipped(count); }
    bool between_records() const { return state_ == State::between || state_ == State::open; }

private:
    enum class State : std::uint8_t { between, open, passing, resuming };
    struct Place {
        std::size_t offset; // from the record's start
        std::uint64_t line;
    };

    bool start_record(const Window& window, std::string_view line, Record& record);
    bool extend_record(const Window& window, std::string_view line, Record& record);
    bool pass_line(std::string_view line);
    bool resume_at(const Window& window, std::string_view line, Record& record);
    bool run_dry(const Window& window, Record& record);
    bool give_oversized(Record& record);
    void resume();

    Lines lines_;
    std::size_t max_size_;
    json::BracketMatcher brackets_;
    std::size_t start_ = 0; // of the open record
    std::uint64_t start_line_ = 0;
    std::optional<Place> resume_;    // its first later line that starts with '{'
    Place last_resume_{};            // and its last
    std::uint64_t failed_at_ = 0;    // the line on which the last invalid record ended
    unsigned rereads_ = 0;           // how many before it ended there too
    std::optional<Record> doubtful_; // a string left open: damage, unless the input ends there
    State state_ = State::between;
    bool mid_line_ = false; // the start of the next line has been let go
};

} // namespace ra::framing
