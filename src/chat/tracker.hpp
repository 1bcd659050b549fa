#pragma once

#include "chat/reply_builder.hpp"

namespace ra::chat {

// Says what each frame of an input means: the steps that it adds to replies, and what is wrong.
class StreamTracker {
public:
    struct Result {
        std::span<const Step> steps; // These last until the next call.
        bool is_chat = false;
        bool is_request = false;
        bool is_whole = false;
    };

    explicit StreamTracker(const Settings& settings) : settings_(settings), replies_(settings) {}

    // Begins an input. One that `resumes` is a later part of an input, and follows other replies.
    void start(bool resumes);
    // Says that the input is the reply to a chat request, so that anything else is an error.
    void expect_chat() { input_.expects_chat = true; }

    Result on_frame(const framing::Frame& frame, Diagnostics& diagnostics);
    // Says why the input is about to end early. If that is `excusable`, it is reported only where
    // something turns out to be missing.
    void interrupt(Diagnostic cause, bool excusable, Diagnostics& diagnostics);
    Result finish(std::string_view form, Diagnostics& diagnostics);

    // Whether a response has come, and nothing of it is missing.
    bool complete() const;
    // Whether it stands between two replies, as one that resumes would.
    bool idle() const;
    // While it is idle, counts the replies that another tracker has read in its place.
    void skip(const Progress& other);
    const Progress& progress() const { return replies_.progress; }
    const framing::HttpHead& last_head() const { return input_.head; }

private:
    struct Input {
        bool expects_chat = false;
        bool has_end_mark = false;
        std::uint64_t line = 1;
        framing::HttpHead head;
        std::uint64_t errors_before_head = 0;
        std::optional<Diagnostic> interruption;
        std::optional<UpstreamError> lone_error; // It is an error only if no record follows it.
        std::optional<UpstreamError> unexpected; // It is an error if no chat reply comes.
    };

    void on_other_document(const framing::Frame& frame, ReplyBuilder::Found found, Where where);
    void on_other_frame(const framing::Frame& frame, Where where);
    void on_text(const framing::Frame& frame, Where where);
    void on_error(const framing::Frame& frame, Where where);
    void on_message_end(const framing::Frame& frame, Where where);
    void on_end(Where where);
    void note_unexpected(UpstreamError error);
    void report_missing(std::string_view message, Where where);
    void report_interruption(Diagnostics& diagnostics);
    void end_fault(Where where);

    const Settings& settings_;
    ReplyBuilder replies_;
    Input input_;
};

} // namespace ra::chat
