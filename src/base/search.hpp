#pragma once

// Searches that take 16 bytes a step. They read past the end, so their text must be padded.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace ra {

using Block = unsigned char __attribute__((vector_size(16)));

inline Block load_block(const char* at) {
    Block block;
    std::memcpy(&block, at, sizeof block);
    return block;
}

// One bit for each lane whose top bit is set, as it is where a comparison holds.
template <class Lanes> unsigned lane_bits(Lanes lanes) {
#ifdef __SSE2__
    return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(lanes)));
#else
    static_assert(std::endian::native == std::endian::little);
    const auto gather = [](std::uint64_t half) {
        return static_cast<unsigned>(((half & 0x8080808080808080) * 0x0002040810204081) >> 56);
    };
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(lanes);
    return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

// The first LF or CR, or `end`.
inline const char* find_line_end(const char* at, const char* end) {
    while (at < end) {
        const auto low = [at](int block) { return load_block(at + 16 * block) <= '\r'; };
        if (lane_bits(low(0) | low(1) | low(2) | low(3)) == 0) {
            at += 64;
            continue;
        }
        at += std::countr_zero(lane_bits(low(0)) | lane_bits(low(1)) << 16 |
                               std::uint64_t{lane_bits(low(2)) | lane_bits(low(3)) << 16} << 32);
        if (*at == '\n' || *at == '\r') {
            break;
        }
        ++at;
    }
    return std::min(at, end);
}

// How many of the first `limit` bytes two texts share.
inline std::size_t common_prefix(const char* left, const char* right, std::size_t limit) {
    for (std::size_t at = 0; at < limit; at += 32) {
        const unsigned same = lane_bits(load_block(left + at) == load_block(right + at)) |
                              lane_bits(load_block(left + at + 16) == load_block(right + at + 16))
                                  << 16;
        if (same != ~0U) {
            return std::min(limit, at + static_cast<std::size_t>(std::countr_one(same)));
        }
    }
    return limit;
}

} // namespace ra
