#pragma once

#include "base/array.hpp"

#include <cstring>
#include <string_view>

namespace ra {

// memcpy, without the call for the few bytes that a token or a key usually has.
[[gnu::always_inline]] inline char* copy_bytes(char* to, std::string_view bytes) {
    const char* from = bytes.data();
    const std::size_t size = bytes.size();
    if (size > 16) {
        std::memcpy(to, from, size);
    } else if (size >= 8) {
        std::memcpy(to, from, 8);
        std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        std::memcpy(to, from, 4);
        std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
    return to + size;
}

// Bytes with padding after them, which the searches and the parser need.
class Buffer : public Array<char> {
public:
    Buffer() = default;
    explicit Buffer(std::string_view bytes) {
        append(bytes);
        seal();
    }

    std::string_view view() const { return {begin(), size()}; }

    template <class... Pieces> [[gnu::always_inline]] void append(const Pieces&... pieces) {
        const std::size_t added = (std::string_view(pieces).size() + ...);
        char* to = prepare(added);
        ((to = copy_bytes(to, pieces)), ...);
        resize(size() + added);
    }

    // Zeroes the padding, so that stale bytes there cannot pass for the rest of a cut text.
    std::string_view seal() {
        std::memset(prepare(0), 0, padding);
        return view();
    }

    void drop_front(std::size_t count) {
        if (count > 0) {
            std::memmove(begin(), begin() + count, size() - count);
            resize(size() - count);
        }
    }
};

} // namespace ra
