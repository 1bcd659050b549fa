#include "net/connection.hpp"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/fields.hpp>
#include <boost/beast/http/message.hpp>
#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace ra::net {
namespace {

using namespace std::chrono_literals;

constexpr timeval longest_silence{60, 0};
constexpr std::size_t receive_size = std::size_t{32} << 10;
constexpr std::size_t send_size = std::size_t{64} << 10;

} // namespace

Connection::Connection(os::Descriptor socket) : socket_(std::move(socket)) {
    const int on = 1;
    setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(socket_.number(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(socket_.number(), SOL_SOCKET, SO_RCVTIMEO, &longest_silence, sizeof longest_silence);
}

// To close a socket that has unread input resets it, and the client may then lose the reply.
Connection::~Connection() {
    flush();
    shutdown(socket_.number(), SHUT_WR);
    std::array<char, 4096> unwanted{};
    std::array<pollfd, 1> wanted{{{socket_.number(), POLLIN, 0}}};
    const Duration deadline = os::now() + 2s;
    while (!gone_ && os::now() < deadline && os::wait_for(wanted, deadline - os::now()) &&
           recv(socket_.number(), unwanted.data(), unwanted.size(), 0) > 0) {
    }
}

bool Connection::next_request() {
    if (!flush() || !keep_alive_) {
        return false;
    }
    parser_.start();
    request_.method.clear();
    request_.target.clear();
    status_ = 0;
    keep_alive_ = false;
    while (!parser_.read_head(unread_, request_)) {
        if (!receive()) {
            return false;
        }
    }
    keep_alive_ = parser_.keep_alive();
    owes_continue_ = request_.version >= 11 && !parser_.done() &&
                     equal_ignoring_case(request_.headers.value_of("expect"), "100-continue");
    return true;
}

bool Connection::read_body(Buffer& body) {
    if (std::exchange(owes_continue_, false)) {
        send("HTTP/1.1 100 Continue\r\n\r\n");
    }
    const std::size_t before = body.size();
    while (!parser_.read_body(unread_, body) && body.size() == before) {
        if (!receive()) {
            throw Refusal(400, "the request broke off");
        }
    }
    return parser_.done();
}

void Connection::start_reply(const ResponseHead& head, std::optional<std::uint64_t> length) {
    namespace http = boost::beast::http;
    status_ = head.status;
    has_body_ = request_.method != "HEAD" && status_ != 204 && status_ != 304;
    chunked_ = has_body_ && !length && request_.version >= 11;
    keep_alive_ = keep_alive_ && parser_.done() && (!has_body_ || length || chunked_);
    http::response<http::empty_body> message;
    message.version(request_.version);
    message.result(status_);
    message.reason(head.reason);
    for (const Header& header : head.headers) {
        if (!header.is("content-length")) {
            message.insert(header.name, header.value);
        }
    }
    if (chunked_) {
        message.set(http::field::transfer_encoding, "chunked");
    }
    if (length && status_ != 204) {
        message.content_length(*length);
    }
    message.keep_alive(keep_alive_);
    const http::fields::writer writer(message, message.version(), status_);
    for (const boost::asio::const_buffer piece : writer.get()) {
        output_.append(std::string_view(static_cast<const char*>(piece.data()), piece.size()));
    }
}

void Connection::write(std::string_view bytes) {
    if (bytes.empty() || !has_body_) {
        return;
    }
    output_.append(chunked_ ? fmt::format("{:x}\r\n", bytes.size()) : "");
    if (output_.size() + bytes.size() > send_size) {
        flush();
        send(std::exchange(bytes, {}));
    }
    output_.append(bytes, chunked_ ? "\r\n" : "");
}

void Connection::end_reply() {
    output_.append(chunked_ ? "0\r\n\r\n" : "");
    flush();
}

void Connection::reply(const ResponseHead& head, std::string_view body) {
    start_reply(head, body.size());
    write(body);
    end_reply();
}

void Connection::break_off() {
    keep_alive_ = false;
    flush();
}

bool Connection::flush() {
    send(output_.view());
    output_.clear();
    return !gone_;
}

// A client that has sent its next request already is not watched without limit.
int Connection::watched() const {
    return parser_.done() && unread_.size() <= max_head_size ? socket_.number() : -1;
}

void Connection::sleep(std::optional<Duration> time) {
    std::array<pollfd, 1> wanted{{{watched(), POLLIN, 0}}};
    if (flush() && os::wait_for(wanted, time)) {
        on_stirred();
    }
}

bool Connection::receive() {
    input_.drop_front(input_.size() - unread_.size());
    ssize_t count = 0;
    do {
        count = recv(socket_.number(), input_.prepare(receive_size), receive_size, 0);
    } while (count < 0 && errno == EINTR);
    input_.resize(input_.size() + static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    unread_ = input_.view();
    gone_ = gone_ || count <= 0;
    return count > 0;
}

void Connection::send(std::string_view bytes) {
    while (!bytes.empty() && !gone_) {
        const ssize_t count = ::send(socket_.number(), bytes.data(), bytes.size(), 0);
        gone_ = count < 0 && errno != EINTR;
        bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
}

} // namespace ra::net
