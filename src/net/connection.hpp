#pragma once

#include "net/request_parser.hpp"
#include "os/descriptor.hpp"

namespace ra::net {

// One client's connection, on which requests come and replies go. Nothing throws when the client
// goes away: gone() becomes true, and what is written is dropped.
class Connection {
public:
    explicit Connection(os::Descriptor socket);
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    // Waits for the next request's head. Returns false if none will come. Throws Refusal.
    bool next_request();
    const RequestHead& request() const { return request_; }
    // Appends more of the request's body, and returns whether that is whole. Throws Refusal.
    bool read_body(Buffer& body);

    // With no length, the body goes out in chunks.
    void start_reply(const ResponseHead& head, std::optional<std::uint64_t> length);
    void write(std::string_view bytes);
    void end_reply();
    void reply(const ResponseHead& head, std::string_view body);
    // Closes the connection without the last chunk, which tells the client that the reply is cut.
    void break_off();
    // Sends the small writes that were gathered, and returns whether the client is still there.
    bool flush();
    void close_after_reply() { keep_alive_ = false; }

    // The status of the current reply, or 0 if that has not been started.
    unsigned status() const { return status_; }
    bool gone() const { return gone_; }
    // During a reply, the socket whose readability may mean that the client has gone, or -1.
    int watched() const;
    // Is called when that socket is readable.
    void on_stirred() { receive(); }
    void sleep(std::optional<Duration> time);

private:
    bool receive();
    void send(std::string_view bytes);

    os::Descriptor socket_;
    RequestParser parser_;
    RequestHead request_;
    Buffer input_;
    std::string_view unread_;
    Buffer output_;
    unsigned status_ = 0;
    bool keep_alive_ = true;
    bool chunked_ = false;
    bool has_body_ = true;
    bool owes_continue_ = false;
    bool gone_ = false;
};

} // namespace ra::net
