#include "serve/reply_writer.hpp"

#include "serve/errors.hpp"
#include "json/parser.hpp"

namespace ra::serve {

void ReplyWriter::stream(std::string_view bytes) {
    start_stream();
    write(std::exchange(held_, {}));
    write(bytes);
}

void ReplyWriter::hold(std::string_view bytes) {
    most_held_ = std::max(most_held_, (held_ += bytes).size());
    if (held_.size() > options_.settings.max_size && !started() && upstream_.head().status < 300) {
        client_.start_reply(upstream_.head(), std::nullopt);
        passes_body_ = true;
    }
    if (passes_body_) {
        write(std::exchange(held_, {}));
    }
}

void ReplyWriter::keep_alive(std::string_view bytes) {
    start_stream();
    client_.write(bytes);
}

void ReplyWriter::forget_try(bool tells_client) { tells_client ? stream("") : held_.clear(); }

void ReplyWriter::finish(bool is_stream, bool whole) {
    if (is_stream || passes_body_) {
        stream("");
        whole ? client_.end_reply() : client_.break_off();
    } else if (!started()) {
        client_.reply(options_.format->rewrites_input ? upstream_.head()
                                                      : own_head("application/json"),
                      held_);
    } else {
        pass_error(held_, "the upstream answered a request for a stream with one body");
    }
}

// If a heartbeat has sent the head of a stream, an error can only follow as an event.
void ReplyWriter::pass_error(std::string_view body, std::string_view description) {
    if (!started()) {
        client_.reply(upstream_.head(), body);
        return;
    }
    const json::OwnedDocument parsed(body);
    if (!options_.format->rewrites_input) {
        write(held_);
    } else if (parsed.root()["choices"]) {
        write("data: " + json::minified(parsed.text()) + "\n\n");
    }
    end_with_error(parsed.root()["error"].is_empty() ? error_json(client_.request(), description)
                                                     : json::minified(parsed.text()));
}

void ReplyWriter::fail(const Failure& failure) {
    if (!started()) {
        reply_with_error(client_, failure.status, failure.message);
        return;
    }
    // Part of a body is no event. Whole events may be waiting, such as one that closes a tag.
    if (!last_bytes_.empty() || !options_.format->rewrites_input) {
        write(held_);
    }
    end_with_error(error_json(client_.request(), failure.message));
}

void ReplyWriter::start_stream() {
    if (started()) {
        return;
    }
    const unsigned status = upstream_.head().status;
    const bool is_own = status == 0 || status >= 300 || !options_.format->rewrites_input;
    net::ResponseHead head = is_own ? own_head("text/event-stream") : upstream_.head();
    head.headers.remove("x-accel-buffering");
    head.headers.push_back({"X-Accel-Buffering", "no"});
    client_.start_reply(head, std::nullopt);
}

net::ResponseHead ReplyWriter::own_head(std::string_view type) const {
    net::ResponseHead head{
        200, "", upstream_.head().status < 300 ? upstream_.head().headers : net::Headers()};
    head.headers.remove("content-type");
    head.headers.push_back({"Content-Type", std::string(type)});
    return head;
}

void ReplyWriter::write(std::string_view bytes) {
    constexpr std::size_t kept = 3;
    client_.write(bytes);
    last_bytes_ += bytes.substr(bytes.size() - std::min(bytes.size(), kept));
    last_bytes_.erase(0, last_bytes_.size() - std::min(last_bytes_.size(), kept));
}

// The format `events` has told the verdict in its own last event.
void ReplyWriter::end_with_error(std::string_view json) {
    const bool line_ended = last_bytes_.empty() || is_line_break(last_bytes_.back());
    const bool event_ended = last_bytes_.empty() || last_bytes_.ends_with("\n\n") ||
                             last_bytes_.ends_with("\n\r\n") || last_bytes_.ends_with("\r\r");
    if (options_.format->rewrites_input && !passes_body_) {
        write(line_ended ? "" : "\n");
        write(is_ollama(client_.request()) ? std::string(json) + "\n"
                                           : std::string(event_ended ? "" : "\n")
                                                 .append("data: ")
                                                 .append(json)
                                                 .append("\n\n"));
    }
    client_.break_off();
}

} // namespace ra::serve
