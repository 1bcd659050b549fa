#pragma once

#include "base/edits.hpp"
#include "base/interface.hpp"
#include "framing/http.hpp"
#include "framing/lines.hpp"
#include "json/caching_parser.hpp"

#include <optional>
#include <string>

namespace ra::framing {

// How a document arrived, which decides where its stream can end.
enum class Framing : std::uint8_t {
    event,  // An event stream has an end mark of its own.
    record, // In a log or an array, only the chunks themselves show the end.
    alone,  // Nothing can follow a value that stands alone in a cassette.
};

// One thing that a framer has found in the input.
struct Frame {
    enum class Kind : std::uint8_t {
        document,    // Valid JSON.
        text,        // Data that is no JSON object or array. `cause` says why.
        error,       // An `error:` line, or an event that is named error and has no document.
        stray,       // A line of an event stream that is no field. It may have a document.
        end_mark,    // [DONE]
        comment,     // Servers send these as keep-alives.
        invalid,     // Something that passes unread. `text` is the message about it.
        cut,         // The input ends inside a JSON value.
        empty,       // The input has nothing but whitespace and comments.
        unknown,     // The input has no known form. `text` is its start.
        yaml,        // `text` is a whole YAML file.
        other_api,   // A cassette holds a reply of the API that `text` names.
        head,        // An HTTP head.
        message_end, // The end of an HTTP message. `text` is the start of its body.
        end,         // No stream goes on past this point.
    };

    Kind kind;
    std::uint64_t line;
    Framing framing = Framing::event;
    std::string_view text{};
    json::Parsed document{};
    const char* cause = nullptr;
    const HttpHead* head = nullptr;
    bool named_error = false; // The document is the data of an event that is named error.
    bool is_record = false;   // The document is a record or an array, which may hold traffic.
    bool is_first = false;    // No other record came before it.
    bool is_embedded = false; // It was found inside another document.
};

// What came of a frame.
struct Handled {
    bool is_chat = false;
    bool is_request = false;
    std::string_view added_chunk{}; // This has to be written before the frame.
};

class FrameSink : public Interface {
public:
    // Changes to the frame's text or document go into `edits`.
    [[nodiscard]] virtual Handled on_frame(const Frame& frame, Edits& edits) = 0;
};

// What every framer of one input is given.
struct Context {
    FrameSink& sink;
    json::CachingParser& parser;
    std::size_t max_size;
    bool drop_comments = false;
    bool may_edit = true;   // If not, no HTTP message has to wait for its length to be corrected.
    std::size_t indent = 0; // The first line had this much whitespace before it.
    std::uint64_t first_line = 1;
};

// Cuts one form of input into frames, and hands them to a sink.
class Framer : public Interface {
public:
    // Returns how many bytes are finished. The next window starts after them, and all edits lie
    // within them. At the end of the input, all bytes are finished.
    virtual std::size_t read(const Window& window, Edits& edits) = 0;

    // What may be written now to keep a connection alive. There is no answer while the form of
    // the body is unknown.
    virtual std::optional<std::string> heartbeat() const = 0;

    // The number of the next line that will be read.
    virtual std::uint64_t line() const = 0;

    // Whether it stands between two events or records, as a new framer would.
    virtual bool idle() const { return false; }
    // While it is idle, counts lines that another framer has read in its place.
    virtual void skip_lines(std::uint64_t /*count*/) {}
};

std::string describe_invalid(std::string_view cause);
std::string describe_oversized(std::string_view what, std::size_t max_size);

} // namespace ra::framing
