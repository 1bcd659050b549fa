#pragma once

#include "filter/request_filter.hpp"
#include "net/base_url.hpp"
#include "net/transfer.hpp"
#include "serve/recordings.hpp"
#include "serve/relay.hpp"

namespace ra::serve {

// What all exchanges of one listener share.
struct Shared {
    Shared(const Options& given, const std::vector<std::string>& files, const Log& logger);

    const Options& options;
    const Log& log;
    exchange::Options assembling; // These turn a recorded stream into one body.
    std::optional<net::BaseUrl> upstream;
    std::optional<Recordings> recordings;
    std::optional<Recorder> recorder;
    std::optional<TurnMemory> memory;
    bool on_loopback = true;
    std::atomic<bool> missed_recording = false;
};

// Answers one request after another, of any client. It throws net::Refusal.
class Session {
public:
    explicit Session(Shared& shared) : shared_(shared) {}

    void answer(net::Connection& client);

private:
    // The parts that keep the memory which their largest exchange has needed.
    struct Tools {
        explicit Tools(const Shared& shared)
            : requests(shared.options.settings), relay(shared.options) {}

        Buffer body;
        filter::RequestFilter requests;
        Relay relay;
        std::optional<Relay> assembling_relay;
    };

    Outcome forward_chat(net::Connection& client, Tools& tools);
    Outcome replay_chat(net::Connection& client, Tools& tools);
    Outcome forward_other(net::Connection& client, Buffer& body);
    Outcome replay_other(net::Connection& client, Buffer& body);
    void read_chat_request(net::Connection& client, Buffer& body) const;
    std::optional<Recording> start_recording(const net::RequestHead& request,
                                             std::string_view body);

    Shared& shared_;
    std::optional<Tools> tools_;
    std::optional<net::Transfer> transfer_;
};

// Answers with the refusal if it is not too late for that, and closes the connection.
void refuse(net::Connection& client, const net::Refusal& refusal, const Log& log);

} // namespace ra::serve
