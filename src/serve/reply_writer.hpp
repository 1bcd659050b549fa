#pragma once

#include "exchange/exchange.hpp"
#include "net/connection.hpp"

namespace ra::serve {

// What went wrong, and the status that says so if no head has been sent yet.
struct Failure {
    unsigned status;
    std::string message;
};

// Puts a filtered reply into HTTP, so that a failure never looks like success. A stream's head
// goes out with its first bytes, and a body is held until it is whole.
class ReplyWriter {
public:
    ReplyWriter(net::Connection& client, const net::Upstream& upstream,
                const exchange::Options& options)
        : client_(client), upstream_(upstream), options_(options) {}

    void stream(std::string_view bytes);
    void hold(std::string_view bytes);
    void keep_alive(std::string_view bytes);
    // The upstream is asked again. What is held is dropped, unless it tells the client of that.
    void forget_try(bool tells_client);

    // One of these ends the reply. A stream that is not `whole` gets no last chunk.
    void finish(bool is_stream, bool whole);
    void pass_error(std::string_view body, std::string_view description);
    // An SDK that has asked for a stream would take an error in a body under 200 for no events.
    void pass_error_as_event(std::string_view description) {
        client_.status() == 0 ? client_.start_reply(own_head("text/event-stream"), std::nullopt)
                              : void();
        pass_error(held_, description);
    }
    void fail(const Failure& failure);

    bool started() const { return client_.status() != 0; }
    std::size_t most_held() const { return most_held_; }

private:
    void start_stream();
    net::ResponseHead own_head(std::string_view type) const;
    void write(std::string_view bytes);
    void end_with_error(std::string_view json);

    net::Connection& client_;
    const net::Upstream& upstream_;
    const exchange::Options& options_;
    std::string held_;
    std::size_t most_held_ = 0;
    std::string last_bytes_;   // These show whether the last event that went out has ended.
    bool passes_body_ = false; // A body has grown too large to hold.
};

} // namespace ra::serve
