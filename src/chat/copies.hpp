#pragma once

// Servers often send the same reasoning in several places. This tells such copies from text that
// would be lost. All text here is in its escaped form, and whitespace never makes a difference.

#include <array>
#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

namespace ra::chat {

bool is_blank(std::string_view text);

// Whether `original` contains the text. A blank text is a copy of anything.
bool is_copy(std::string_view text, std::string_view original);

// Both texts, each once: the one that contains the other, or else both with a blank line between.
// The result may live in `storage`, which may also hold `first`.
std::string_view join(std::string_view first, std::string_view second, std::string& storage);

// The reasoning that one choice of a stream has sent. A source that falls behind another is taken
// for its mirror for as long as it repeats that text, and for more reasoning from there on.
class Transcript {
public:
    static constexpr std::size_t max_sources = 12;

    // Returns what is new in the next piece from a source, and counts that as sent.
    std::string_view add(std::size_t source, std::string_view piece);
    // Notes that a source has repeated all that was sent so far.
    void catch_up(std::size_t source) { positions_[source] = forgotten_ + sent_.size(); }

    bool empty() const { return sent_.empty(); }

private:
    std::string_view without_repeat(std::size_t source, std::string_view piece);

    std::string sent_;
    std::uint64_t forgotten_ = 0; // Bytes dropped from the front of `sent_` to bound its memory.
    std::array<std::uint64_t, max_sources> positions_{}; // How far each source has repeated it.
    std::bitset<max_sources> independent_;               // Sources that have said other things.
    std::size_t leader_ = 0;                             // The source of the last new text.
};

} // namespace ra::chat
