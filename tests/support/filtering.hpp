#pragma once

#include "chat/diagnostics.hpp"
#include "cli/options.hpp"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ra::test {

struct Filtered {
    std::string output;
    std::string faults; // one a line
    chat::Verdict verdict = chat::Verdict::ok;
    std::uint64_t events = 0;
    bool model_changed = false; // In the midst of a stream, another model's rule has become due.

    bool operator==(const Filtered&) const = default;
};

// Options from words that are parted by spaces.
cli::Options options_from(std::string_view words);

void feed(exchange::Exchange& exchange, std::string_view bytes, Duration now);

// Runs the filter on an input that arrives in pieces, which end at these rising offsets.
Filtered filtered(const cli::Options& options, std::string_view input,
                  std::span<const std::size_t> cuts = {}, bool caches = true);

std::vector<std::size_t> cuts_every(std::size_t step, std::size_t size);

} // namespace ra::test
