#include "net/listener.hpp"

#include "base/text.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <thread>

namespace ra::net {
namespace {

// A connection and its upstream take four descriptors, and the usual soft limit is 1,024.
void allow_many_descriptors() {
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 8192));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

} // namespace

bool is_local_host(std::string_view host) {
    std::string name = lowered(host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                                     : host.substr(0, host.find(':')));
    name.resize(name.size() - (name.ends_with('.') ? 1 : 0));
    in_addr four{};
    in6_addr six{};
    return name == "localhost" || name.ends_with(".localhost") || name.ends_with(".internal") ||
           (inet_pton(AF_INET, name.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24 == 127) ||
           (inet_pton(AF_INET6, name.c_str(), &six) == 1 &&
            (IN6_IS_ADDR_LOOPBACK(&six) || (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[12] == 127)));
}

Listener::Listener(const std::string& host, std::uint16_t port) {
    allow_many_descriptors();
    const std::string name = fmt::format("{}:{}", host, port);
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (const int error =
            getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found)) {
        throw os::Error(fmt::format("{}: cannot listen: {}", name, gai_strerror(error)));
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
    socket_ = {socket(found->ai_family, SOCK_STREAM, 0), name};
    const int on = 1;
    if (!socket_ || setsockopt(socket_.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(socket_.number(), found->ai_addr, found->ai_addrlen) != 0 ||
        listen(socket_.number(), SOMAXCONN) != 0 ||
        getsockname(socket_.number(), found->ai_addr, &found->ai_addrlen) != 0) {
        throw os::Error(name, "listen", errno);
    }
    std::array<char, NI_MAXHOST> address{};
    std::array<char, NI_MAXSERV> service{};
    getnameinfo(found->ai_addr, found->ai_addrlen, address.data(), address.size(), service.data(),
                service.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    const std::string bound =
        found->ai_family == AF_INET6 ? fmt::format("[{}]", address.data()) : address.data();
    url_ = fmt::format("http://{}:{}", bound, service.data());
    on_loopback_ = is_local_host(bound);
}

os::Descriptor Listener::accept(int interruption) const {
    while (true) {
        std::array<pollfd, 2> wanted{{{interruption, POLLIN, 0}, {socket_.number(), POLLIN, 0}}};
        if (!os::wait_for(wanted, std::nullopt)) {
            continue;
        }
        if (wanted[0].revents != 0) {
            return {};
        }
        if (const int client = ::accept(socket_.number(), nullptr, nullptr); client >= 0) {
            return {client, "client"};
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(10)); // Descriptors may be short.
    }
}

} // namespace ra::net
