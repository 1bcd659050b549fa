#pragma once

#include "base/edits.hpp"
#include "base/interface.hpp"
#include "chat/pipeline.hpp"
#include "framing/lines.hpp"

#include <string_view>

namespace ra::filter {

// What a form works with, and where its input stands.
struct Context {
    const chat::Settings& settings;
    chat::Pipeline& pipeline;
    chat::CachingParser& scanner;
    chat::CachingParser* body_scanner; // for a cassette's bodies; none inside one
    bool drop_comments = false;
    std::uint64_t first_line = 1;
    bool continues = false; // the stream goes on in a further text
    bool lenient = false;   // the text may be anything, so its faults are not reported

    bool embedded() const { return body_scanner == nullptr; }

    // Inside a cassette, faults stay at the line of the body.
    void at_line(std::uint64_t line) const {
        if (!embedded()) {
            pipeline.line = line;
        }
    }
    void report(chat::Verdict verdict, std::string_view message) const {
        if (!lenient) {
            pipeline.report(verdict, message);
        }
    }
    void report_invalid(std::string_view cause) const;
    void report_cut() const;
    void report_oversized(std::string_view what) const;
    void report_empty() const;

    // The context of a body inside a cassette.
    Context for_body(std::string_view body, bool body_continues) const;
};

// One form of input: it frames a window, and has the pipeline make the edits.
class Form : public Interface {
public:
    // Returns how many bytes are finished: the next window starts after them, and all edits lie
    // within them. At the end of the input that is all.
    virtual std::size_t consume(const framing::Window& window, Edits& edits) = 0;

    // What may be written now to keep a connection alive. It may be nothing.
    virtual std::string heartbeat() const = 0;

    // The line on which the next window starts, or a later one if some are held.
    virtual std::uint64_t line() const = 0;

    // The first bytes of the last body, if the form has heads before its bodies.
    virtual std::optional<std::string> body_start() const { return std::nullopt; }

    // Whether it stands between two events or records, as a new form of its kind would.
    virtual bool idle() const { return false; }
    // At rest: counts lines that were read elsewhere.
    virtual void skip_lines(std::uint64_t /*count*/) {}
};

} // namespace ra::filter
