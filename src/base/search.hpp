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
#elif defined(__aarch64__)
#include <arm_neon.h>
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
#elif defined(__aarch64__)
    // Each top bit is shifted to its place in the byte, and the bytes of each half are added up.
    constexpr int8x16_t places = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    const uint8x16_t bits = vshlq_u8(vshrq_n_u8(std::bit_cast<uint8x16_t>(lanes), 7), places);
    return vaddv_u8(vget_low_u8(bits)) | unsigned{vaddv_u8(vget_high_u8(bits))} << 8;
#else
    static_assert(std::endian::native == std::endian::little);
    const auto gather = [](std::uint64_t half) {
        return static_cast<unsigned>(((half & 0x8080808080808080) * 0x0002040810204081) >> 56);
    };
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(lanes);
    return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

// One bit for each of the next 64 bytes for which a comparison of blocks holds.
template <class Test>
[[gnu::always_inline]] inline std::uint64_t find_in_64(const char* at, Test test) {
    const auto bits = [&](int offset) {
        return std::uint64_t{lane_bits(test(load_block(at + offset)))} << offset;
    };
    return bits(0) | bits(16) | bits(32) | bits(48);
}

// The first place where one byte is followed by the other, or `end`.
inline const char* find_pair(const char* at, const char* end, unsigned char first,
                             unsigned char second) {
    for (; at < end; at += sizeof(Block)) {
        if (const unsigned found =
                lane_bits((load_block(at) == first) & (load_block(at + 1) == second))) {
            at += std::countr_zero(found);
            return at + 1 < end ? at : end;
        }
    }
    return end;
}

// How many of the first `limit` bytes two texts share.
inline std::size_t common_prefix(const char* left, const char* right, std::size_t limit) {
    for (std::size_t at = 0; at < limit; at += 2 * sizeof(Block)) {
        const auto same = [&](std::size_t offset) {
            return lane_bits(load_block(left + at + offset) == load_block(right + at + offset));
        };
        if (const std::uint32_t differing = ~(same(0) | same(16) << 16); differing != 0) {
            return std::min(limit, at + static_cast<unsigned>(std::countr_zero(differing)));
        }
    }
    return limit;
}

} // namespace ra
