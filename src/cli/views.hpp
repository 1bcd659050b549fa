#pragma once

#include "cli/options.hpp"
#include "format/format.hpp"

#include <memory>

namespace ra::cli {

// Where the text format's reasoning goes: stderr, or under --quiet nowhere.
std::unique_ptr<Sink> make_screen_sink(const Options& options);

// None for `wire`.
std::unique_ptr<format::View> make_view(const Options& options, Output& output, Output& screen);

} // namespace ra::cli
