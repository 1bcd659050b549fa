#pragma once

#include "framing/lines.hpp"

#include <cstdint>
#include <string_view>

namespace ra::framing {

// A part of an event stream that someone may want to look at. Its views are into the window.
struct SsePiece {
    enum class Kind : std::uint8_t {
        data,  // one `data:` line
        lines, // several lines that were gathered, to the end of their event
        error, // an `error:` line, or an event named error that has no data
        stray, // a line that is no field
        comment,
        empty_block, // the rest of a block that had no data
        line_feed,   // the late LF of one of the last two
        oversized,
    };

    Kind kind = Kind::data;
    std::string_view raw; // with the fields that came before it in its event, and its line end
    std::string_view
        payload; // trimmed; for `lines`, from the first payload to the end of the last line
    std::uint64_t line = 0;
    bool named_error = false;
    bool mid_event = false; // no blank line parts it from the data before it
    bool cut = false;       // `lines` that the input ended in
};

inline constexpr std::string_view data_field = "data:";

// Frames server-sent events, and knows no JSON. Data is given line by line, as soon as it is there;
// other fields wait for it, so that an event can be put before theirs or the block be dropped.
class SseFramer {
public:
    SseFramer(std::size_t max_size, std::uint64_t first_line)
        : lines_(first_line), max_size_(max_size) {}

    bool next(const Window& window, SsePiece& piece);

    // A short cut for the usual event, which is one `data:` line. If an event starts with one, this
    // gives all from its payload on. A caller that knows where the payload ends then passes the
    // event.
    std::string_view upcoming_data(const Window& window) {
        if (!after_blank_) {
            end_given_event(window);
        }
        const std::string_view rest =
            after_blank_ ? lines_.upcoming(window).substr(0, max_size_) : std::string_view();
        if (!has_prefix(rest, data_field)) {
            return {};
        }
        return between(rest.data() + data_field.size() + (has_prefix(rest, "data: ") ? 1 : 0),
                       end_of(rest));
    }
    bool pass_event(const Window& window, std::string_view payload) {
        gave_idle_ = false;
        return lines_.pass_with_blank(window, end_of(payload));
    }

    // Takes back the `data` or `stray` piece just given, to give it again with the rest of its
    // event.
    void gather(const Window& window, const SsePiece& piece);

    // Lets go of the window's bytes that no later piece will show, and says how many they are.
    std::size_t release();

    const Lines& lines() const { return lines_; }
    bool gathering() const { return state_ == State::gathering; }
    bool idle() const { return after_blank_ && lines_.idle(); }
    void skip_lines(std::uint64_t count) { lines_.count_skipped(count); }
    bool after_blank() const { return after_blank_; }

private:
    enum class State : std::uint8_t { idle, holding_fields, gathering, skipping_event };

    void end_given_event(const Window& window);
    bool take_line(const Window& window, std::string_view line, SsePiece& piece);
    bool take_blank(const Window& window, SsePiece& piece);
    bool take_field(const Window& window, std::string_view line, SsePiece& piece);
    bool run_dry(const Window& window, SsePiece& piece);
    bool give(SsePiece::Kind kind, const Window& window, std::string_view payload, SsePiece& piece);
    bool give_gathered(const Window& window, SsePiece& piece);
    bool give_oversized(const Window& window, std::uint64_t line, SsePiece& piece);

    Lines lines_;
    std::size_t max_size_;
    std::size_t held_ = 0;     // where the bytes start that no piece has shown yet
    std::size_t payload_ = 0;  // while gathering: from `held_` to the first payload,
    std::size_t gathered_ = 0; // and to the end of the last line
    std::uint64_t gathering_line_ = 0;
    State state_ = State::idle;
    bool skipping_line_ = false;
    bool named_error_ = false;
    bool has_data_ = false; // this block is not to be dropped
    bool has_comment_ = false;
    bool after_blank_ = false;
    bool gave_idle_ = false; // the last line ended a comment or an empty block
};

} // namespace ra::framing
