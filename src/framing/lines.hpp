#pragma once

#include "base/text.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace ra::framing {

// The input that has not been written yet. It is padded, grows at its end and shrinks at its front.
struct Window {
    std::string_view bytes;
    bool at_end = false; // No more input will come.

    std::size_t offset_of(const char* at) const {
        return static_cast<std::size_t>(at - bytes.data());
    }
};

// Cuts a window into lines that end in LF, CRLF or CR, and searches no byte twice. A CR ends its
// line at once, so no line waits to see whether an LF follows.
class Lines {
public:
    explicit Lines(std::uint64_t first_number) : next_number_(first_number) {}

    // Passes the LF of a CRLF that was cut between two reads, and says whether there was one.
    bool skip_line_feed(const Window& window) {
        if (!after_cr_ || at_ == window.bytes.size()) [[likely]] {
            return false;
        }
        after_cr_ = false;
        if (window.bytes[at_] != '\n') {
            return false;
        }
        searched_ = ++at_;
        ending_ = crlf;
        return true;
    }

    // Finds the next whole line, without its end. Call skip_line_feed() first.
    [[gnu::always_inline]] bool next(const Window& window, std::string_view& line) {
        const char* const begin = window.bytes.data() + at_;
        const char* const limit = end_of(window.bytes);
        const char* end = window.bytes.data() + searched_;
        end = end != limit && *end == '\n' ? end : find_line_end(end, limit);
        searched_ = window.offset_of(end);
        if (end == limit && (!window.at_end || begin == limit)) {
            return false;
        }
        ending_before_ = ending_ == none ? ending_before_ : ending_;
        skipped_ = false;
        if (end == limit) {
            ending_ = none;
        } else if (*end == '\n') {
            ending_ = lf;
        } else {
            after_cr_ = end + 1 == limit;
            ending_ = !after_cr_ && end[1] == '\n' ? crlf : cr;
        }
        at_ = searched_ += spelling_of(ending_).size();
        number_ = next_number_;
        next_number_ += ending_ == none ? 0U : 1U;
        line = between(begin, end);
        return true;
    }

    // Returns the unread bytes, unless a line has been begun.
    std::string_view upcoming(const Window& window) const {
        return idle() ? between(window.bytes.data() + at_, end_of(window.bytes))
                      : std::string_view();
    }
    // Passes a line that is known to have no line end before `end`, if a blank line follows there
    // and both end as the last line did.
    bool pass_with_blank(const Window& window, const char* end) {
        const std::string_view rest = between(end, end_of(window.bytes));
        if (!(ending_ == lf ? has_prefix(rest, "\n\n")
                            : ending_ == crlf && has_prefix(rest, "\r\n\r\n"))) {
            return false;
        }
        ending_before_ = ending_;
        at_ = searched_ = window.offset_of(end) + (ending_ == lf ? 2 : 4);
        next_number_ += 2;
        return true;
    }

    // What has come of a line that has not ended.
    std::string_view partial(const Window& window) const { return window.bytes.substr(at_); }
    // Skips that many bytes of it. The next line is then only the rest.
    void skip(std::size_t count) {
        at_ += count;
        searched_ = std::max(searched_, at_);
        skipped_ = skipped_ || count > 0;
    }
    void rewind(std::size_t position, std::uint64_t number) {
        at_ = searched_ = position;
        next_number_ = number;
        after_cr_ = false;
        ending_ = ending_before_; // The last line's CR may yet turn out to be half of a CRLF.
    }
    void drop_front(std::size_t count) {
        at_ -= count;
        searched_ -= count;
    }

    bool idle() const { return searched_ == at_ && !after_cr_ && !skipped_; }
    void count_skipped(std::uint64_t lines) { next_number_ += lines; }

    std::size_t position() const { return at_; }
    std::uint64_t next_number() const { return next_number_; }
    std::uint64_t number() const { return number_; }
    // Whether the bytes before position() stop short of a line end.
    bool mid_line() const { return skipped_ || ending_ == none; }
    // Added text copies its line end from the last line that had one, or from the line before that.
    std::string_view usual_ending() const {
        return spelling_of(ending_ == none ? ending_before_ : ending_);
    }
    std::string_view ending_before() const { return spelling_of(ending_before_); }

private:
    enum Ending : std::uint8_t { none, lf, cr, crlf };
    static constexpr std::string_view spelling_of(Ending ending) {
        using namespace std::string_view_literals;
        return ending == lf ? "\n"sv : ending == cr ? "\r"sv : ending == crlf ? "\r\n"sv : ""sv;
    }

    std::size_t at_ = 0;       // The next line starts here.
    std::size_t searched_ = 0; // No line ends between `at_` and here.
    std::uint64_t next_number_;
    std::uint64_t number_ = 0;
    Ending ending_ = lf;
    Ending ending_before_ = lf;
    bool after_cr_ = false;
    bool skipped_ = false;
};

} // namespace ra::framing
