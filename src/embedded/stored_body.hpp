#pragma once

#include "base/edits.hpp"

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace ra::embedded {

// A body as a cassette holds it: in one string or several, as it is or in base64 or hex, and then
// perhaps gzipped.
class StoredBody {
public:
    enum class Coding : std::uint8_t { none, plain, base64, hex };
    enum class State : std::uint8_t { readable, other, damaged_gzip, oversized };
    // A recorder may have noted any of these sizes: as sent, unpacked, and as stored.
    using Sizes = std::array<std::uint64_t, 3>;
    // Gets the edits of one string's unescaped text.
    using Change =
        std::function<void(std::size_t string, std::string_view text, const Edits& edits)>;

    // Tells from the start of an escaped string how traffic would be stored in it, if it could be.
    static Coding coding_of(std::string_view escaped);

    // What it unpacks to is taken off `allowance`, which all bodies of one cassette share.
    StoredBody(std::span<const std::string_view> escaped, Coding coding, std::size_t& allowance);

    State state() const { return state_; }
    std::string_view body() const { return gzipped_ ? unpacked_.view() : sent_.view(); }
    Sizes sizes() const { return {sent_.size(), body().size(), stored_size_}; }

    // Turns edits of body() into edits of the strings, and returns the sizes that result.
    Sizes store(const Edits& edits, const Change& change) const;

private:
    struct Piece {
        std::size_t begin; // These two are offsets in `sent_`.
        std::size_t end;
        std::string encoded{};
    };

    void read_plain(std::span<const std::string_view> escaped);
    bool read_encoded(std::string text);
    bool read_list(std::string_view text);
    std::vector<Edits> split(const Edits& edits) const;

    Coding coding_;
    State state_ = State::readable;
    Buffer sent_;
    Buffer unpacked_;
    std::vector<Piece> pieces_;
    std::string list_; // Polly.JS keeps its pieces in one string, as ["base64","base64"].
    std::size_t stored_size_ = 0;
    bool gzipped_ = false;
};

} // namespace ra::embedded
