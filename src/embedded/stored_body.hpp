#pragma once

#include "base/edits.hpp"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace ra::embedded {

// A body as a cassette's string holds it: as it is, or in base64, in one piece or several, and
// then perhaps gzipped.
class StoredBody {
public:
    enum class State : std::uint8_t { readable, damaged_gzip, oversized };

    // The sizes that a recorder may have noted: as sent, unpacked, and as stored.
    using Sizes = std::array<std::uint64_t, 3>;

    // What it unpacks to is taken off `allowance`, which all bodies of one cassette share.
    StoredBody(std::string_view escaped, std::size_t& allowance);

    State state() const { return state_; }
    bool in_base64() const { return encoded_ && sent_size_ > 0; }
    std::string_view text() const { return text_.view(); }
    std::string_view body() const { return encoded_ ? body_.view() : text(); }
    Sizes sizes() const {
        return {encoded_ ? sent_size_ : text_.size(), body().size(), text_.size()};
    }

    // Turns edits of body() into edits of text(), and returns the sizes that result.
    Sizes store(Edits& edits) const;

private:
    bool decode_pieces(std::string& bytes);
    std::string encode_pieces(std::string_view bytes, const Edits& edits) const;

    Buffer text_;
    Buffer body_;
    std::vector<std::size_t> piece_ends_; // These are offsets in the decoded bytes.
    std::size_t sent_size_ = 0;
    State state_ = State::readable;
    bool encoded_ = false;
    bool gzipped_ = false;
};

} // namespace ra::embedded
