#pragma once

#include "cli/options.hpp"
#include "os/descriptor.hpp"

namespace ra::cli {

// Finds out what a person sees of stdout and stderr.
format::Terminal find_terminal(const Options& options);

// A format's screen is stderr, or under --quiet nothing.
class ScreenSink final : public Sink {
public:
    explicit ScreenSink(bool quiet) : quiet_(quiet) {}
    void write(std::string_view bytes) override;

private:
    bool quiet_;
};

} // namespace ra::cli
