#include "chat/tracker.hpp"

#include "framing/sniff.hpp"

namespace ra::chat {
namespace {

using framing::Frame;
using framing::Framing;
using FrameKind = Frame::Kind;

constexpr unsigned first_error_status = 400;

} // namespace

void StreamTracker::start(bool resumes) {
    replies_.restart();
    replies_.progress.replies = resumes ? 1 : 0;
    input_ = {};
}

StreamTracker::Result StreamTracker::on_frame(const Frame& frame, Diagnostics& diagnostics) {
    const Where where{diagnostics, input_.line = frame.line};
    replies_.clear_steps();
    if (frame.kind != FrameKind::document) {
        on_other_frame(frame, where);
        return {replies_.steps(), frame.kind == FrameKind::yaml && input_.expects_chat};
    }
    input_.lone_error.reset();
    const ReplyBuilder::Found found = replies_.on_document(frame.document, frame.framing, where);
    const bool is_chat = found.request || found.response;
    if (!is_chat || frame.named_error) {
        on_other_document(frame, found, where);
    }
    return {replies_.steps(), is_chat, found.request, found.whole};
}

[[gnu::noinline]] void StreamTracker::on_other_document(const Frame& frame,
                                                        ReplyBuilder::Found found, Where where) {
    const json::Value root = frame.document.root;
    if (found.error) {
        return;
    }
    if (frame.named_error) {
        replies_.report(UpstreamError::from_value(root), where);
    } else if (frame.is_first && is_unwrapped_error(root)) {
        input_.lone_error = UpstreamError::from_value(root);
    } else if (progress().other_api.empty()) {
        replies_.progress.other_api = other_api(root);
        if (input_.expects_chat) {
            note_unexpected(UpstreamError::from_value(root));
        }
    }
}

[[gnu::noinline]] void StreamTracker::on_other_frame(const Frame& frame, Where where) {
    if (frame.kind != FrameKind::end) {
        input_.lone_error.reset();
    }
    switch (frame.kind) {
    case FrameKind::text:
        on_text(frame, where);
        break;
    case FrameKind::error:
    case FrameKind::stray:
        on_error(frame, where);
        break;
    case FrameKind::end_mark:
        if (replies_.progress.events++ == 0 && progress().replies == 0 &&
            !progress().has_response && !settings_.read_only) {
            replies_.report(Verdict::ok,
                            "note: the reply has no answer: the stream has nothing before [DONE]",
                            where);
        }
        input_.has_end_mark = true;
        replies_.end_stream(true, where);
        break;
    case FrameKind::other_api:
        replies_.progress.other_api = frame.text;
        break;
    case FrameKind::comment:
        ++replies_.reply().keep_alives;
        break;
    case FrameKind::invalid:
        replies_.report(Verdict::malformed, frame.text, where);
        break;
    case FrameKind::cut:
        report_missing(cut_json_message, where);
        break;
    case FrameKind::empty:
        if (replies_.http_status == 0 && !frame.is_embedded) {
            report_missing("incomplete: the input has nothing but whitespace and comments", where);
        }
        break;
    case FrameKind::unknown:
    case FrameKind::yaml:
        if (input_.expects_chat && !framing::is_packed_or_wide(frame.text)) {
            note_unexpected(UpstreamError::from_page(frame.text));
        } else if (frame.kind == FrameKind::unknown && replies_.http_status == 0) {
            replies_.report(Verdict::malformed, framing::describe_unknown(frame.text), where);
        }
        break;
    case FrameKind::head:
        input_.head = *frame.head;
        input_.errors_before_head = progress().errors;
        replies_.http_status = frame.head->status >= first_error_status ? frame.head->status : 0;
        break;
    case FrameKind::message_end:
        on_message_end(frame, where);
        break;
    default:
        on_end(where);
    }
    if (frame.framing == Framing::record &&
        (frame.kind == FrameKind::invalid || frame.kind == FrameKind::cut)) {
        end_fault(where);
    }
}

void StreamTracker::on_text(const Frame& frame, Where where) {
    const bool is_event = frame.framing == Framing::event;
    if (is_event && (frame.text.starts_with('{') || frame.cause == json::too_deep ||
                     hints_at_chat(frame.text))) {
        replies_.report(Verdict::malformed, framing::describe_invalid(frame.cause), where);
        return;
    }
    replies_.reply().keep_alives += is_event ? 1 : 0; // Some servers send "ping" as data.
    if (input_.expects_chat) {
        note_unexpected(UpstreamError::from_page(frame.text));
    }
}

void StreamTracker::on_error(const Frame& frame, Where where) {
    const json::Value root = frame.document.root;
    Outline outline;
    outline.read(root);
    const json::Value error = find_error({root, outline});
    if (frame.kind == FrameKind::stray && !error && !is_unwrapped_error(root)) {
        replies_.report(Verdict::malformed, "a line that is no field of an event passed unchanged",
                        where);
    } else {
        replies_.report(root ? UpstreamError::from_value(error ? error : root)
                             : UpstreamError::from_text(frame.text),
                        where);
    }
}

void StreamTracker::on_message_end(const Frame& frame, Where where) {
    const framing::HttpHead& head = input_.head;
    if (replies_.http_status != 0 && progress().errors == input_.errors_before_head) {
        const Where at_head{where.diagnostics, head.line};
        replies_.report(UpstreamError::from_page(frame.text.empty() ? head.reason : frame.text),
                        at_head);
        replies_.end_stream(false, at_head);
    } else if (head.status != 0 && frame.text.empty()) {
        report_missing("incomplete: the response has no body", where);
    }
    replies_.http_status = 0;
}

void StreamTracker::on_end(Where where) {
    if (const auto error = std::exchange(input_.lone_error, std::nullopt)) {
        replies_.report(*error, where);
    }
    if (replies_.reply().kind != Reply::Kind::none && !replies_.reply().finished()) {
        report_interruption(where.diagnostics);
    }
    replies_.end_stream(false, where);
}

void StreamTracker::interrupt(Diagnostic cause, bool excusable, Diagnostics& diagnostics) {
    input_.interruption = std::move(cause);
    if (!excusable) {
        report_interruption(diagnostics);
    }
}

StreamTracker::Result StreamTracker::finish(std::string_view form, Diagnostics& diagnostics) {
    replies_.progress.form = form;
    const Where where{diagnostics, input_.line};
    replies_.clear_steps();
    if (!complete()) {
        report_interruption(diagnostics);
    }
    const bool has_reply = progress().has_response || progress().has_request ||
                           !progress().other_api.empty() || input_.has_end_mark;
    if (input_.unexpected && !has_reply && diagnostics.verdict() != Verdict::stalled) {
        replies_.progress.is_unexpected = true;
        replies_.report(*input_.unexpected, where);
    }
    const bool shows_request = progress().has_request && !settings_.shows_text;
    const bool names_api = settings_.names_other_apis && !progress().other_api.empty();
    if (settings_.read_only && !progress().has_response && !shows_request && !names_api &&
        diagnostics.verdict() == Verdict::ok) {
        replies_.report(Verdict::malformed,
                        progress().has_request ? no_response_message : no_chat_message,
                        {diagnostics, 1});
    }
    on_end(where);
    if (progress().replies == 0) {
        end_fault(where);
    }
    return {replies_.steps()};
}

bool StreamTracker::complete() const {
    const Reply& reply = replies_.reply();
    return reply.kind == Reply::Kind::none ? progress().has_response || input_.has_end_mark
                                           : reply.finished();
}

bool StreamTracker::idle() const {
    const Reply& reply = replies_.reply();
    return progress().replies > 0 && reply.kind == Reply::Kind::none &&
           reply.verdict == Verdict::ok && reply.keep_alives == 0;
}

void StreamTracker::skip(const Progress& other) {
    replies_.progress.has_response = progress().has_response || other.has_response;
    replies_.progress.has_request = progress().has_request || other.has_request;
    replies_.progress.has_unread_tags = progress().has_unread_tags || other.has_unread_tags;
    replies_.progress.finish = other.finish ? other.finish : progress().finish;
}

void StreamTracker::note_unexpected(UpstreamError error) {
    if (!input_.unexpected) {
        input_.unexpected = std::move(error);
    }
}

// If a stall, an error or a failed command has told why the input is short, that is enough.
void StreamTracker::report_missing(std::string_view message, Where where) {
    report_interruption(where.diagnostics);
    if (replies_.reply().verdict < Verdict::incomplete) {
        replies_.report(Verdict::incomplete, message, where);
    }
}

void StreamTracker::report_interruption(Diagnostics& diagnostics) {
    if (const auto cause = std::exchange(input_.interruption, std::nullopt)) {
        replies_.report(cause->verdict, cause->message, {diagnostics, cause->line});
    }
}

// A fault that is no part of a stream counts as a reply of its own, so that a summary shows it.
void StreamTracker::end_fault(Where where) {
    if (const Reply& reply = replies_.reply();
        reply.kind == Reply::Kind::none && reply.verdict != Verdict::ok) {
        replies_.end_reply(where);
    }
}

} // namespace ra::chat
