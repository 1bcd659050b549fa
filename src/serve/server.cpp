#include "serve/server.hpp"

#include "net/listener.hpp"
#include "os/signals.hpp"
#include "serve/session.hpp"

#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <mutex>
#include <thread>

namespace ra::serve {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_connections = 1024;
// A refusal takes a thread for a moment too. Past this many, a client gets no reply at all.
constexpr std::size_t max_refusals = 256;
constexpr std::size_t max_idle_sessions = 64;
constexpr Duration grace = 10s;

// Gives each connection a thread, and each exchange a session.
class Server {
public:
    explicit Server(Shared& shared) : shared_(shared) {}

    void admit(os::Descriptor socket) {
        const std::size_t number = ++connections_;
        try {
            if (number <= max_connections + max_refusals) {
                std::thread(&Server::serve, this, std::move(socket), number > max_connections)
                    .detach();
                return;
            }
        } catch (const std::exception& error) {
            shared_.log(std::string("cannot take a connection: ") + error.what(), true);
        }
        --connections_;
    }

    void stop_taking_requests() { stopping_ = true; }
    bool busy() const { return exchanges_ > 0; }

private:
    void serve(os::Descriptor socket, bool is_too_many) {
        try {
            net::Connection client(std::move(socket));
            try {
                if (is_too_many) {
                    throw net::Refusal(503, "more than 1024 connections are open");
                }
                while (client.next_request() && answer(client)) {
                }
            } catch (const net::Refusal& refusal) {
                refuse(client, refusal, shared_.log);
            } catch (const std::exception& error) {
                refuse(client, {500, error.what()}, shared_.log);
            }
        } catch (const std::exception&) { // With no memory even for a reply, the client is dropped.
        }
        --connections_;
    }

    bool answer(net::Connection& client) {
        ++exchanges_;
        const std::unique_ptr<Server, void (*)(Server*)> counted(
            this, [](Server* own) { --own->exchanges_; });
        if (stopping_) {
            throw net::Refusal(503, "the listener is shutting down");
        }
        std::unique_ptr<Session> session = take_session();
        session->answer(client);
        const std::lock_guard lock(mutex_);
        if (idle_.size() < max_idle_sessions) {
            idle_.push_back(std::move(session));
        }
        return !stopping_;
    }

    // A session that has served before has warm caches and an open connection to the upstream.
    std::unique_ptr<Session> take_session() {
        if (const std::lock_guard lock(mutex_); !idle_.empty()) {
            std::unique_ptr<Session> session = std::move(idle_.back());
            idle_.pop_back();
            return session;
        }
        return std::make_unique<Session>(shared_);
    }

    Shared& shared_;
    std::atomic<std::size_t> connections_ = 0;
    std::atomic<std::size_t> exchanges_ = 0;
    std::atomic<bool> stopping_ = false;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Session>> idle_;
};

} // namespace

void run(const Options& options, const std::vector<std::string>& recordings, const Log& log,
         void (*leave)(Summary)) {
#ifdef __GLIBC__
    // Left to itself, glibc would keep the memory of the largest exchanges for ever.
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
    Shared shared(options, recordings, log);
    Server server(shared);
    const os::Descriptor& signals = os::report_stop_signals();
    const Address address = options.listen.value_or(Address());
    net::Listener listener(address.host, address.port);
    shared.on_loopback = listener.on_loopback();
    os::Descriptor(STDOUT_FILENO, "<stdout>").write("listening on " + listener.url() + "\n");
    while (os::Descriptor socket = listener.accept(signals.number())) {
        server.admit(std::move(socket));
    }
    server.stop_taking_requests();
    listener.close();
    std::array<char, 1> first_signal{};
    signals.read(first_signal);
    std::array<pollfd, 1> second_signal{{{signals.number(), POLLIN, 0}}};
    for (const Duration deadline = os::now() + grace;
         server.busy() && os::now() < deadline && !os::wait_for(second_signal, 5ms);) {
    }
    leave({shared.missed_recording, shared.recorder && shared.recorder->has_failed()});
}

} // namespace ra::serve
