#include "cli/upstream.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <array>

namespace ra::cli {

std::optional<std::size_t> FileUpstream::read(std::span<char> room,
                                              std::optional<Duration> timeout) {
    std::array<pollfd, 1> wanted{{{file_.number(), POLLIN, 0}}};
    if (timeout && !regular_ && !os::wait_for(wanted, timeout)) {
        return std::nullopt;
    }
    return file_.read(room);
}

Request::Request(const os::Descriptor& file, filter::Filter& filter)
    : file_(file), filter_(filter), whole_(file.is_terminal()) {}

void Request::read_more() {
    const std::span<char> room = filter_.prepare(os::read_size);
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
    // A process that the command started may still be writing, as `tee` does. One that only keeps
    // the pipe open after a complete reply is not waited for.
    constexpr Duration linger = std::chrono::seconds(1);
    const bool exited = child_.has_exited();
    const bool lingers = exited && reply_.complete();
    const bool ends =
        (exited && output_ended_) || (lingers && os::now() - last_activity_ >= linger);
    std::array<pollfd, 5> wanted{{{output_ended_ ? -1 : child_.output.number(), POLLIN, 0},
                                  {unfed.empty() ? -1 : child_.input.number(), POLLOUT, 0},
                                  {request_.whole() ? -1 : request_.descriptor(), POLLIN, 0},
                                  {child_.errors.number(), POLLIN, 0},
                                  {os::Child::exit_notice(), POLLIN, 0}}};
    os::wait_for(wanted, ends ? Duration() : lingers ? sooner(timeout, linger) : timeout);
    if (wanted[3].revents != 0) {
        relay_errors();
    }
    if (wanted[1].revents != 0) {
        fed_ += child_.feed(unfed);
    }
    if (wanted[2].revents != 0) {
        request_.read_more();
    }
    if (wanted[0].revents != 0) {
        if (const std::size_t count = child_.output.read(room); count > 0) {
            last_activity_ = os::now();
            return count;
        }
        output_ended_ = true;
    }
    return ends && wanted[3].revents == 0 ? std::optional<std::size_t>(0) : std::nullopt;
}

void CommandUpstream::relay_errors() {
    std::array<char, 4096> block{};
    const std::size_t count = child_.errors.read(block);
    complaint_.append(block.data(), count);
    if (count == 0) {
        child_.errors = {};
    }
    const bool flushes = count == 0 || complaint_.size() > block.size();
    if (const std::size_t end = flushes ? complaint_.size() : complaint_.rfind('\n') + 1; end > 0) {
        screen_->on_complaint(std::string_view(complaint_).substr(0, end));
        complaint_.erase(0, end);
    }
}

std::string CommandUpstream::end(bool stalled) {
    const auto [status, ignored_sigterm] = child_.end();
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
