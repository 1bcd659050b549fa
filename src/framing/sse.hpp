#pragma once

#include "framing/frame.hpp"

namespace ra::framing {

// Frames server-sent events. A `data:` line that is a whole JSON value is handed on at once. Other
// fields wait for the data, so that an added chunk can go before them or the block be dropped.
class SseFramer final : public Framer {
public:
    explicit SseFramer(const Context& context) : context_(context), lines_(context.first_line) {}

    std::size_t read(const Window& window, Edits& edits) override;
    std::optional<std::string> heartbeat() const override;
    std::uint64_t line() const override { return lines_.next_number(); }
    bool idle() const override { return after_blank_ && lines_.idle(); }
    void skip_lines(std::uint64_t count) override { lines_.count_skipped(count); }

private:
    enum class State : std::uint8_t {
        idle,
        holding_fields, // Fields such as `id` have come, and no data yet.
        gathering,      // A JSON value has begun, and goes on to the end of the event.
        skipping_event, // The rest of an oversized event passes.
    };

    void read_usual_events();
    void on_line(std::string_view line);
    void on_data(std::string_view payload);
    void on_field(std::string_view line);
    void on_stray(std::string_view text);
    void on_blank();
    void on_gathered(bool cut);
    void on_unread(std::string_view text, const char* cause, bool cut);
    void on_oversized(std::uint64_t line);
    void on_partial_line();
    void on_end();

    void gather(std::string_view payload, bool is_stray);
    void emit(Frame::Kind kind, std::string_view text, Edits& edits);
    void close_data();
    void drop_held();
    // The bytes from the first held field to the end of the current line.
    std::string_view held() const {
        return {window_.bytes.data() + held_, lines_.position() - held_};
    }

    Context context_;
    Lines lines_;
    Window window_; // This and the edits belong to the current read().
    Edits* edits_ = nullptr;
    Frame frame_{Frame::Kind::empty, context_.first_line};
    std::size_t held_ = 0;
    std::size_t gathered_begin_ = 0; // The gathered value lies this far from `held_`.
    std::size_t gathered_end_ = 0;
    State state_ = State::idle;
    bool gathering_stray_ = false;
    bool skipping_line_ = false;
    bool has_content_ = false; // The stream has had more than comments.
    bool has_data_ = false;    // The current block has had data, and is not to be dropped.
    bool has_comment_ = false;
    bool after_blank_ = false;
    bool after_drop_ = false; // If the last line was dropped, the LF of its CRLF must go too.
};

} // namespace ra::framing
