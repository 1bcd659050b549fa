#pragma once

#include "base/edits.hpp"
#include "base/output.hpp"
#include "base/time.hpp"
#include "chat/reply_builder.hpp"
#include "format/screen.hpp"

#include <memory>
#include <span>
#include <string>

namespace ra::format {

// What a format writes to.
struct Context {
    const chat::Settings& settings;
    Output& output;
    Output& screen; // This is for what a person reads beside the output.
    Terminal terminal;
};

// Turns the steps of an input into output. Times count from the start of the current try.
class Format : public Interface {
public:
    // The times of a live input are worth telling. Those of a file would spoil a golden file.
    virtual void start(std::string_view /*name*/, bool /*live*/) {}
    virtual void finish(const chat::Progress& /*progress*/,
                        const chat::Diagnostics& /*diagnostics*/) {}

    // Returns a chunk that has to be written before the frame, if the format edits the input.
    virtual std::string_view on_step(const chat::Step& step, Edits& edits);
    // These bytes of the input are finished, and the steps have made these edits in them.
    virtual void on_bytes(std::string_view /*bytes*/, const Edits& /*edits*/) {}

    // Bytes have come. Their steps follow.
    virtual void on_read(Duration /*now*/) {}
    // Nothing more can be read at once. Returns how soon it wants to be called again.
    virtual std::optional<Duration> on_pause(Duration /*now*/) { return std::nullopt; }
    // The last try is given up, and there will be another.
    virtual void on_retry(unsigned /*attempt*/, unsigned /*attempts*/) {}
    // The upstream command has written these lines to its stderr.
    virtual void on_stderr(std::string_view /*lines*/) {}

    // While this is set, the report of a failure is held back, since the try may be repeated.
    bool may_retry = false;

protected:
    // Unless on_step() is overridden, it calls these for the responses, and skips the requests.
    virtual void on_delta(const chat::Delta& /*delta*/, const chat::Reply& /*reply*/) {}
    virtual void on_end(const chat::Reply& /*reply*/) {}
};

// One row of the table of formats.
struct Kind {
    std::string_view name;
    std::unique_ptr<Format> (*make)(const Context& context);
    // What it writes to keep a connection alive. With none, that depends on the input's form.
    std::optional<std::string_view> heartbeat{};
    Duration usual_heartbeat{};
    bool rewrites_input = false;
    // It shows reasoning and answer as they come, and tells its reader of a retry.
    bool shows_text = false;
    bool uses_screen = false;
    bool sums_up_input = false; // It writes once for a whole input, even one of another API.
};

// The first is the default.
std::span<const Kind> kinds();

} // namespace ra::format
