#include "cli/upstream.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <array>

namespace ra::cli {

std::optional<std::size_t> FileUpstream::read(std::span<char> room,
                                              std::optional<Duration> timeout) {
    std::array<pollfd, 1> wanted{{{file_.number(), POLLIN, 0}}};
    if (timeout && !regular_ && !io::wait_for(wanted, timeout)) {
        return std::nullopt;
    }
    return file_.read(room);
}

Request::Request(const io::Descriptor& file, filter::Filter& filter)
    : file_(file), filter_(filter), whole_(file.is_terminal()) {}

void Request::read_more() {
    const std::span<char> room = filter_.room(io::read_size);
    const std::size_t count = file_.read(room);
    whole_ = count == 0;
    began_ = began_ || !trim({room.data(), count}).empty();
    whole_ ? filter_.take_end() : filter_.take(count);
    filter_.give(&output_);
    output_.flush();
}

std::optional<std::size_t> CommandUpstream::read(std::span<char> room,
                                                 std::optional<Duration> timeout) {
    const std::string_view unfed = request_.bytes().substr(fed_);
    if (unfed.empty() && request_.whole()) {
        child_.input = {};
    }
    // Once the command is gone, so is all that it started, and its output ends with what is there.
    if (!ending_ && child_.has_exited()) {
        ending_ = child_.end();
    }
    std::array<pollfd, 4> wanted{{{output_ended_ ? -1 : child_.output.number(), POLLIN, 0},
                                  {unfed.empty() ? -1 : child_.input.number(), POLLOUT, 0},
                                  {request_.whole() ? -1 : request_.descriptor(), POLLIN, 0},
                                  {io::Child::exit_notice(), POLLIN, 0}}};
    io::wait_for(wanted, ending_ ? Duration() : timeout);
    if (wanted[1].revents != 0) {
        fed_ += child_.feed(unfed);
    }
    if (wanted[2].revents != 0) {
        request_.read_more();
    }
    if (wanted[0].revents != 0) {
        if (const std::size_t count = child_.output.read(room); count > 0) {
            return count;
        }
        output_ended_ = true;
    }
    return ending_ ? std::optional<std::size_t>(0) : std::nullopt;
}

std::string CommandUpstream::end(bool stalled) {
    const auto [status, ignored_sigterm] = ending_ ? *ending_ : child_.end();
    const std::string& name = child_.output.name();
    if (stalled) {
        return ignored_sigterm ? fmt::format("{} ignored SIGTERM and was killed", name) : "";
    }
    if (WIFSIGNALED(status)) {
        return fmt::format("{} was ended by signal {}", name, WTERMSIG(status));
    }
    return WEXITSTATUS(status) != 0
               ? fmt::format("{} exited with status {}", name, WEXITSTATUS(status))
               : "";
}

} // namespace ra::cli
