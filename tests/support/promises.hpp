#pragma once

// Checks that hold for any input, shared by the seeded properties and the fuzzers. Each returns
// what is wrong, or nothing.

#include "support/filtering.hpp"

namespace ra::test {

// Each mode at least once, and the options that change how input is framed.
const std::vector<cli::Options>& option_sets();

// Exact, live, lossless and idempotent, and the same with the cache off. Reads take `step` bytes.
std::string broken_promise(const cli::Options& options, std::string_view input, std::size_t step);

// The parser agrees with the grammar on both texts, and the cache with the parser on the second.
std::string parser_disagreement(std::string_view first, std::string_view second);

// The pieces of a content, as a stream, give the same reasoning and answer as it does whole.
std::string split_disagreement(std::span<const std::string> escaped_pieces, bool starts_open);

} // namespace ra::test
