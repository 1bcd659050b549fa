#pragma once

#include "cli/options.hpp"
#include "os/descriptor.hpp"

namespace ra::cli {

// Whether the rest of a file, of which the exchange has read the start, is worth several threads.
bool is_worth_splitting(const Options& options, const struct stat& status,
                        const filter::Filter& filter);

// Feeds the exchange most of the rest of a regular file, and leaves its offset after that.
//
// The file is cut where a reply seems to end, and each part is filtered by a job of its own. That
// output is used only if the part did begin and end between replies, and had no fault. Otherwise
// the exchange reads the part itself, so the result never depends on the threads.
void read_in_parts(const Options& options, const os::Descriptor& file, std::string_view name,
                   exchange::Exchange& exchange);

} // namespace ra::cli
