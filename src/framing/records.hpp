#pragma once

#include "framing/frame.hpp"
#include "json/brackets.hpp"

namespace ra::framing {

// Frames JSON: one body or many, compact or pretty, and JSON Lines. A record runs to the end of
// the line on which its value closes.
class RecordFramer final : public Framer {
public:
    explicit RecordFramer(const Context& context) : context_(context), lines_(context.first_line) {}

    std::size_t read(const Window& window, Edits& edits) override;
    std::optional<std::string> heartbeat() const override { return holds_input() ? "\n" : ""; }
    std::uint64_t line() const override { return lines_.next_number(); }
    bool idle() const override { return state_ == State::between && lines_.idle(); }
    void skip_lines(std::uint64_t count) override { lines_.count_skipped(count); }

private:
    enum class State : std::uint8_t {
        between,
        open,     // A record has begun and is held.
        passing,  // An oversized record passes until it closes.
        resuming, // After a broken record, lines pass until one starts with '{'.
    };
    // A line of the open record at which reading could resume.
    struct Place {
        std::size_t offset; // This counts from the start of the record.
        std::uint64_t line;
    };

    void start_record(std::string_view line);
    bool read_pretty_record(std::string_view opening);
    void extend_record(std::string_view line);
    void on_values(std::string_view text);
    void pass_line(std::string_view line);
    void resume_at(std::string_view line);
    void on_partial_line();
    bool on_end();
    void resume();

    void emit(Frame::Kind kind, std::string_view text, std::uint64_t line);
    void emit_oversized();
    void emit_open_string();
    bool holds_input() const { return state_ == State::between || state_ == State::open; }

    Context context_;
    Lines lines_;
    Window window_; // This and the edits belong to the current read().
    Edits* edits_ = nullptr;
    Frame frame_{.kind = Frame::Kind::end,
                 .line = context_.first_line,
                 .framing = Framing::record,
                 .is_record = true,
                 .is_first = true};
    json::BracketMatcher brackets_;
    std::size_t start_ = 0;
    std::size_t guessed_until_ = 0; // A guess at a record's end has searched the window this far.
    std::uint64_t start_line_ = 0;
    std::optional<Place> first_place_;
    Place last_place_{};
    std::uint64_t failed_at_ = 0; // The last broken record ended on this line.
    unsigned rereads_ = 0;        // So did this many before it.
    // A line that ends inside a string is broken if more follows, and cut short if nothing does.
    std::optional<std::uint64_t> open_string_line_;
    State state_ = State::between;
    bool mid_line_ = false; // The start of the current line has passed already.
};

} // namespace ra::framing
