#pragma once

#include "base/search.hpp"
#include "base/text.hpp"

#include <cstdint>
#include <optional>
#include <string_view>

namespace ra::wire {

// The input that has not been written yet. It is padded, grows at its end and shrinks at its front.
struct Window {
    std::string_view bytes;
    bool at_end = false; // nothing more will come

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
        ending_ = "\r\n";
        return true;
    }

    // The next whole line, without its end. Call skip_line_feed() first.
    [[gnu::always_inline]] std::optional<std::string_view> next(const Window& window) {
        const char* const begin = window.bytes.data() + at_;
        const char* const limit = end_of(window.bytes);
        const char* end = window.bytes.data() + searched_;
        end = end != limit && *end == '\n' ? end : find_line_end(end, limit);
        searched_ = window.offset_of(end);
        if (end == limit && (!window.at_end || begin == limit)) {
            return std::nullopt;
        }
        ending_before_ = usual_ending();
        skipped_ = false;
        if (end == limit) {
            ending_ = "";
        } else if (*end == '\n') {
            ending_ = "\n";
        } else {
            after_cr_ = end + 1 == limit;
            ending_ = !after_cr_ && end[1] == '\n' ? "\r\n" : "\r";
        }
        at_ = searched_ += ending_.size();
        ++next_number_;
        return between(begin, end);
    }

    // What has come of a line that has not ended.
    std::string_view partial(const Window& window) const { return window.bytes.substr(at_); }
    // Lets that much of it go. The next line is then only the rest.
    void skip(std::size_t count) {
        at_ += count;
        searched_ = std::max(searched_, at_);
        skipped_ = skipped_ || count > 0;
    }
    void rewind(std::size_t position, std::uint64_t number) {
        at_ = searched_ = position;
        next_number_ = number;
        after_cr_ = false;
    }
    void drop_front(std::size_t count) {
        at_ -= count;
        searched_ -= count;
    }

    std::size_t position() const { return at_; }
    std::uint64_t next_number() const { return next_number_; }
    std::uint64_t number() const { return next_number_ - 1; }
    // Whether the bytes before position() stop short of a line end.
    bool mid_line() const { return skipped_ || ending_.empty(); }
    // How the last line that has an end ended, and how the one before the last did.
    std::string_view usual_ending() const { return ending_.empty() ? ending_before_ : ending_; }
    std::string_view ending_before() const { return ending_before_; }

private:
    std::size_t at_ = 0;       // where the next line starts
    std::size_t searched_ = 0; // no line ends between `at_` and here
    std::uint64_t next_number_;
    std::string_view ending_ = "\n";
    std::string_view ending_before_ = "\n";
    bool after_cr_ = false;
    bool skipped_ = false;
};

} // namespace ra::wire
