#pragma once

#include "base/output.hpp"
#include "base/time.hpp"
#include "chat/pipeline.hpp"

#include <string>
#include <string_view>

namespace ra::format {

// A format other than `wire`: it listens to the traffic and writes something else in its place.
class View : public chat::Listener {
public:
    struct Input {
        std::string_view name;
        bool timed = false; // it is live, and its times are worth telling
    };

    virtual void start(const Input& /*input*/) {}
    virtual void finish(const chat::Pipeline& /*pipeline*/) {}

    // Bytes have come. What they say is told next.
    virtual void on_read(Duration /*now*/) {}
    // The last try is given up, and there will be another.
    virtual void on_retry(unsigned /*attempt*/, unsigned /*attempts*/) {}
    // The command has written these lines to its stderr.
    virtual void on_complaint(std::string_view /*lines*/) {}
    // Nothing more can be read at once. Returns how soon it wants to be told again.
    virtual std::optional<Duration> on_pause(Duration /*now*/) { return std::nullopt; }

    virtual std::string heartbeat() const { return ""; }
    // Whether on_retry() tells a reader to discard what it has. If not, output waits for the last
    // try.
    virtual bool announces_retries() const { return false; }

    // While this is set, the report of a failure is held back, since the try may be repeated.
    bool may_retry = false;
};

} // namespace ra::format
