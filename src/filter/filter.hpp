#pragma once

#include "chat/tracker.hpp"
#include "format/format.hpp"
#include "framing/auto_framer.hpp"

namespace ra::filter {

// The whole filter, with no I/O and no clock. It is fed an input's bytes as they come, and has a
// format write the output.
class Filter final : private framing::FrameSink {
public:
    Filter(const chat::Settings& settings, format::Format& format);

    // Begins an input. The memory and the cached shapes of the last one are kept.
    void start(framing::Hints hints = {});

    // Says that the input is the body of this response.
    void on_head(const framing::HttpHead& head);
    // The observer sees each step too, before its bytes are written. It may be null.
    void observe(format::Format* observer) { observer_ = observer; }

    // Gives space for more input. feed() then says how much of it was filled.
    std::span<char> prepare(std::size_t size);
    void feed(std::size_t count);
    void feed(std::string_view bytes);
    // The same, for the last bytes before finish(), which then sees them together with the end.
    void feed_last(std::size_t count) { input_.resize(input_.size() + count); }
    // An `interruption` says why the input has ended early.
    void finish(std::optional<chat::Diagnostic> interruption = {});

    // How many bytes wait for the end of their event or record.
    std::size_t unfinished() const { return input_.size(); }
    // Whether it stands between two replies, where another filter could resume in its place.
    bool idle() const { return input_.empty() && framer_->idle() && tracker_.idle(); }
    // What a filter has found in a part of an input that began and ended between two replies.
    struct Part {
        std::uint64_t lines = 0;
        bool changed = false;
        chat::Progress progress;
        chat::Diagnostics diagnostics;
    };
    // There is none if the filter is not idle, or has found a fault.
    std::optional<Part> part() const;
    // While it is idle, goes on after such a part.
    void skip(const Part& part);

    bool changed() const { return changed_; }
    const framing::AutoFramer& framer() const { return *framer_; }
    chat::StreamTracker& tracker() { return tracker_; }
    const chat::StreamTracker& tracker() const { return tracker_; }
    const chat::Progress& progress() const { return tracker_.progress(); }
    const chat::Diagnostics& diagnostics() const { return diagnostics_; }
    // Whether the input has shown itself to be events, or a line for each chunk.
    bool in_stream() const {
        return framer_->syntax() == framing::Syntax::sse || progress().has_chunks;
    }
    // Whether the input starts as nothing but traffic does.
    bool shows_traffic() const;

private:
    void run(bool at_end);
    framing::Handled on_frame(const framing::Frame& frame, Edits& edits) override;
    void give_up();

    const chat::Settings& settings_;
    format::Format& format_;
    format::Format* observer_ = nullptr;
    json::CachingParser parser_;
    json::CachingParser embedded_parser_; // A cassette's own document stays in `parser_` meanwhile.
    std::optional<framing::AutoFramer> framer_;
    chat::StreamTracker tracker_;
    chat::Diagnostics diagnostics_;
    Buffer input_; // This holds the bytes that are not finished yet.
    Edits edits_;
    bool changed_ = false;
    bool given_up_ = false;
    bool has_own_head_ = false;
};

} // namespace ra::filter
