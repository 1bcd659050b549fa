#pragma once

#include "chat/boundaries.hpp"
#include "chat/settings.hpp"

#include <array>
#include <span>

namespace ra::chat {

// What an input has given so far. Timers and retries go by this.
struct Progress {
    std::uint64_t events = 0;
    std::uint64_t tokens = 0;
    std::uint64_t errors = 0;
    std::uint64_t replies = 0;     // This many requests and responses have ended.
    bool began_with_fault = false; // Something went wrong before any of the input was understood.
    bool has_request = false;
    bool has_response = false;
    bool is_ollama = false;
    bool has_unread_tags = false; // A mode would have moved reasoning out of them under --extract.
    std::string_view other_api;
    std::string_view form; // This names the form of the input for a person, once that has ended.
    bool answered = false;
    bool has_chunks = false;
    bool ended_whole = false;   // The last stream had its end mark, or a finish for each choice.
    bool is_unexpected = false; // Something else has come in place of a chat reply.
    std::optional<bool> stream; // The last request has asked for a stream, or for none.
    std::string model;          // This is the first one that was named.
    bool request_at_fault = false;
    std::optional<std::string> finish; // The first choice of the last response ended with this.
};

// Finds the reply and the choice that each message belongs to, and turns it into a delta. Its
// methods add steps, which last until clear_steps().
class ReplyBuilder {
public:
    struct Found {
        bool request = false;
        bool response = false;
        bool error = false;
        bool whole = false; // It is no chunk of a stream.
    };

    explicit ReplyBuilder(const Settings& settings) : settings_(settings) {}

    // Forgets the last input, and keeps its memory for the next.
    void restart();

    Found on_document(const json::Parsed& document, framing::Framing framing, Where where);
    // `marked` says that the stream has its end mark, and so needs no finish.
    void end_stream(bool marked, Where where);
    void end_reply(Where where);
    void report(Verdict verdict, std::string_view message, Where where);
    void report(UpstreamError error, Where where);

    std::span<const Step> steps() const { return {steps_.data(), steps_end_}; }
    void clear_steps() {
        steps_end_ = steps_.data();
        interpreter_.clear();
    }
    Reply& reply() { return *reply_; }
    const Reply& reply() const { return *reply_; }

    Progress progress;
    unsigned http_status = 0; // The message that is being read has this error status.

private:
    // The last chunk, if it was one delta of an open stream and nothing else. A chunk of the same
    // shape whose envelope has not changed belongs to the same choice, and goes straight there.
    struct CachedRoute {
        const std::any* shape = nullptr;
        std::uint64_t serial = 0;
        const Outline* outline = nullptr;
        std::size_t slot = 0;
    };

    bool follows_route(const json::Parsed& document) const;
    Found find_route(const json::Parsed& document, framing::Framing framing, Where where);
    const Outline& outline_of(const json::Parsed& document);
    void on_request(const Body& body, Where where);
    void on_response(const Chunk& chunk, Where where);
    void on_choice(const Body& body, std::size_t position, bool last, Step& step, Where where);
    void on_ollama(const Body& body, bool last, Step& step, Where where);
    void on_piece(Delta& delta, Where where);
    void on_whole(Delta& delta, Where where);
    void interpret(Delta& delta, ExtractState& state, const Extraction& extraction, Where where);
    void interpret_warily(Delta& delta, ExtractState& state, const Extraction& extraction,
                          std::string_view obstacle, Where where);
    void count(const Delta& delta);
    void look_for_tags(std::string_view answer);

    void identify(const Body& body);
    void flush_bare_finishes(const Body& body, Where where);
    void flush(std::span<const std::size_t> slots, Where where);
    void flush_all(Where where);
    Step& add_step();
    Step& add_step(const Body& body);

    const Settings& settings_;
    Interpreter interpreter_;
    Extraction extraction_;
    Extraction later_extraction_; // This one is for a choice that has had reasoning.
    Outline outline_;             // Documents whose shape is not cached share this one.
    CachedRoute route_;
    // One document can end a stream and hold both a request and a response. Their steps point to
    // them, so replies take turns in these places.
    std::array<Reply, 4> replies_;
    Reply* reply_ = replies_.data();
    std::array<Step, 8> steps_;
    Step* steps_end_ = steps_.data();
};

} // namespace ra::chat
