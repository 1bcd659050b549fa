#pragma once

#include "base/edits.hpp"
#include "base/time.hpp"
#include "chat/boundaries.hpp"
#include "chat/reply.hpp"
#include "chat/rewriter.hpp"
#include "chat/scanner.hpp"
#include "chat/settings.hpp"

#include <memory>

namespace ra::chat {

// What an input has given so far, for timers and retries.
struct Progress {
    std::uint64_t events = 0;
    std::uint64_t tokens = 0;
    std::uint64_t errors = 0;
    std::uint64_t requests = 0;
    bool has_messages = false;
    bool has_json_error = false;
    bool has_other_api = false;
    bool has_end_mark = false;
    bool has_response = false;
    bool began_with_fault = false;
    bool answered = false;
    bool asks_for_stream = false;
    bool request_at_fault = false;
    std::optional<std::string> finish; // of the first choice of the last response, escaped
};

// The chat layer's one way through. It finds the reply and choice of each message, has the message
// rewritten, and tells the verdict and the listener what it said.
class Pipeline {
public:
    explicit Pipeline(const Settings& settings, Listener* listener = nullptr);

    // Forgets the last input, and keeps its memory for the next, which may come after other
    // replies.
    void restart(bool after_replies = false);

    bool idle() const {
        return after_replies_ && reply_.kind == Reply::Kind::none &&
               reply_.verdict == Verdict::ok && reply_.keep_alives == 0;
    }
    // Counts the replies that another pipeline has taken in its place.
    void skip(const Pipeline& other);

    // Adds a body's edits. False if it is not chat traffic.
    bool take(const Body& body, Framing carrier, Edits& edits) {
        ++progress_.events;
        if (&body.outline() != routine_.outline || body.envelope() != routine_.envelope) {
            return take_new(body, carrier, edits);
        }
        take_routine(body, edits);
        return true;
    }

    // The end mark `[DONE]`, or else the end of what can hold the stream's chunks.
    void end_stream(bool marked);
    void end_input();

    // A chunk that must go out before whatever was just taken, or nothing. Asking clears it.
    std::string_view take_added_chunk() {
        return std::exchange(has_added_chunk_, false) ? std::string_view(added_chunk_)
                                                      : std::string_view();
    }

    void keep_alive() { ++reply_.keep_alives; }
    void report(Verdict verdict, std::string_view message);
    void report(UpstreamError error);
    // Says that a timer has ended the input. That is a fault only if something is found missing.
    void time_out(std::string message) {
        timeout_ = Diagnostic{Verdict::stalled, std::move(message), line};
    }
    void report_timeout();
    // Whether a response has come, and nothing of it is missing.
    bool complete() const {
        return reply_.kind == Reply::Kind::none ? progress_.has_response || progress_.has_end_mark
                                                : reply_.finished();
    }
    // A fault that is no part of a stream counts as a reply of its own.
    void end_fault();

    const Diagnostics& diagnostics() const { return diagnostics_; }
    const Progress& progress() const { return progress_; }
    const Reply& reply() const { return reply_; }

    std::uint64_t line = 1;              // where faults are reported
    unsigned http_status = 0;            // of the message being read, if it is an error
    std::optional<Duration> retry_after; // as its head asks
    bool expects_chat = false;           // the input is the reply to a chat request

private:
    // The last chunk, if it was one delta of an open stream and nothing else. Whatever was found
    // out about it then also holds for a chunk with the same envelope, which goes straight to its
    // delta.
    struct Routine {
        const Outline* outline = nullptr;
        std::uint64_t envelope = 0;
        std::size_t slot = 0;
    };

    bool take_new(const Body& body, Framing carrier, Edits& edits);
    void take_routine(const Body& body, Edits& edits);
    bool is_routine(const Body& body) const;
    void take_request(const Body& body, Edits& edits);
    void take_response(const Arrival& arrival, Edits& edits);
    bool take_ollama(const Body& body, bool last, Edits& edits);
    void take_choice(const Body& body, const Outline::Choice& place, std::size_t position,
                     bool last, Edits& edits);
    void take_piece(const Message& message, std::size_t slot, bool last, Edits& edits);
    void take_whole(const Message& message, std::size_t slot, Edits& edits);
    void watch(const Delta& delta, std::size_t slot);
    void report_obstacle(std::string_view obstacle) {
        if (!obstacle.empty()) [[unlikely]] {
            report(Verdict::malformed, obstacle);
        }
    }

    void identify(const Body& body, Direction direction);
    void settle_bare_finishes(const Body& body);
    void settle_all();
    void add_chunk(std::span<const std::size_t> slots);
    void end_reply();

    const Settings& settings_;
    Listener* listener_;
    Rewriter rewriter_;
    Reply reply_;
    Routine routine_;
    Diagnostics diagnostics_;
    Progress progress_;
    std::optional<Diagnostic> timeout_;
    bool after_replies_ = false;
    std::string added_chunk_;
    bool has_added_chunk_ = false;
    std::unique_ptr<CachingParser> added_chunk_scanner_; // made when first needed
};

} // namespace ra::chat
