#pragma once

#include "exchange/exchange.hpp"
#include "serve/outcome.hpp"
#include "serve/recorder.hpp"
#include "serve/reply_writer.hpp"
#include "serve/restorer.hpp"

namespace ra::serve {

// Drives an exchange between an upstream's HTTP response and a client.
class Relay final : private Sink {
public:
    struct Parties {
        net::Connection& client;
        net::Upstream& upstream;
        exchange::Request request;
        Recording* recording = nullptr;
        Restorer* restorer = nullptr;
    };

    explicit Relay(const exchange::Options& options) : options_(options) {}

    Outcome run(const Parties& parties);

private:
    // One request to the upstream.
    struct Try {
        bool started = false;
        bool has_head = false;
        bool ended = false;
        bool finishing = false; // What the exchange writes now waits for the verdict.
        bool cut = false;       // The response ended inside an event.
        std::string trouble;
        std::string
            open_line; // The filter gets only whole lines, so that a cut one can be dropped.
        std::string error_body;
        std::uint64_t replies_recorded = 0;
    };

    void read(std::optional<Duration> timeout);
    void on_head(const net::ResponseHead& head);
    void on_bytes(std::string_view bytes);
    void feed_last_line();
    void feed(std::string_view first, std::string_view second);
    void finish_try();
    void conclude();
    std::optional<Failure> find_failure();
    bool streams();
    bool has_error_status() const { return parties_->upstream.head().status >= 300; }

    void write(std::string_view bytes) override;
    void keep_alive(std::string_view bytes) override;

    const exchange::Options& options_;
    StringSink no_screen_;
    exchange::Exchange exchange_{options_, *this, no_screen_};
    const Parties* parties_ = nullptr;
    ReplyWriter* reply_ = nullptr;
    Try try_;
    Outcome outcome_;
};

} // namespace ra::serve
