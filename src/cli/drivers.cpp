#include "cli/drivers.hpp"

#include <array>
#include <thread>

namespace ra::cli {
namespace {

using namespace std::chrono_literals;
using Action = exchange::Next::Action;

} // namespace

bool drive(exchange::Exchange& exchange, Upstream& upstream,
           const std::function<void(exchange::Next&)>& on_turn) {
    while (true) {
        exchange::Next next = exchange.next(os::now());
        on_turn(next);
        if (next.action == Action::read) {
            upstream.read(exchange, next.timeout);
        } else if (next.action == Action::sleep) {
            std::this_thread::sleep_for(next.timeout.value_or(Duration()));
        } else if (next.action == Action::stop) {
            const std::string trouble = upstream.stop();
            exchange.finish(trouble, os::now());
        } else if (next.action != Action::retry) {
            return next.action == Action::done;
        }
    }
}

// Without a timeout, this is one blocking read.
void FileUpstream::read(exchange::Exchange& exchange, std::optional<Duration> timeout) {
    std::array<pollfd, 1> wanted{{{file_.number(), POLLIN, 0}}};
    const Duration before = os::now();
    if (timeout && !os::wait_for(wanted, timeout)) {
        exchange.on_wait(os::now() - before);
        return;
    }
    const std::span<char> space = exchange.prepare(os::read_size);
    const std::size_t count = file_.read(space);
    const Duration after = os::now();
    if (count == 0) {
        exchange.finish("", after);
        return;
    }
    exchange.on_wait(after - before);
    on_bytes_({space.data(), count});
    count == size_&& count < space.size() ? exchange.feed_last(count, after)
                                          : exchange.feed(count, after);
}

CommandUpstream::CommandUpstream(const Options& options, const os::Descriptor& request,
                                 bool may_be_empty)
    : options_(options), source_(request), request_(options.settings),
      request_whole_(request.is_terminal()) { // Nobody means to type a request.
    request_.filter().start({.may_be_empty = may_be_empty});
}

bool CommandUpstream::read_request() {
    if (!request_whole_) {
        filter::Filter& filter = request_.filter();
        const std::span<char> space = filter.prepare(os::read_size);
        const std::size_t count = source_.read(space);
        request_whole_ = count == 0;
        request_began_ = request_began_ || !trim({space.data(), count}).empty();
        request_whole_ ? filter.finish() : filter.feed(count);
        request_.flush();
    }
    return !request_whole_;
}

void CommandUpstream::read(exchange::Exchange& exchange, std::optional<Duration> timeout) {
    Try& run =
        try_ ? *try_
             : try_.emplace(options_.command, options_.format->uses_screen && !options_.quiet);
    os::Child& child = run.child;
    const std::string_view unfed = request_.text().substr(run.fed);
    if (unfed.empty() && request_whole_) {
        child.input = {};
    }
    // A process that the command started may still be writing, as `tee` does. One that only keeps
    // the pipe open after a complete reply is not waited for.
    const Duration before = os::now();
    const Duration silence = before - run.last_output;
    const bool may_end = !child.output || exchange.filter().tracker().complete();
    const bool ends = (!child.output || (may_end && silence >= 1s)) && child.has_exited();
    // No descriptor tells of the exit, but it mostly follows the end of the output at once.
    if (!child.output && !ends && silence < 2ms) {
        std::this_thread::sleep_for(20us);
    }
    timeout = ends || (!child.output && silence < 2ms) ? Duration()
              : may_end ? sooner(timeout, std::clamp<Duration>(silence, 1ms, 250ms))
                        : timeout;
    std::array<pollfd, 4> wanted{{{child.output.number(), POLLIN, 0},
                                  {unfed.empty() ? -1 : child.input.number(), POLLOUT, 0},
                                  {request_whole_ ? -1 : source_.number(), POLLIN, 0},
                                  {child.errors.number(), POLLIN, 0}}};
    os::wait_for(wanted, timeout);
    // While the request is still coming, the upstream is not to blame for the silence.
    if (request_whole_ || !request_began_ || !trim(request_.text()).empty()) {
        exchange.on_wait(os::now() - before);
    }
    run.fed += wanted[1].revents != 0 ? child.feed(unfed) : 0;
    if (wanted[2].revents != 0) {
        read_request();
    }
    exchange.on_request({!request_began_, request().progress().has_request, request_.is_invalid(),
                         request().progress().stream == true});
    if (wanted[3].revents != 0) {
        relay_errors(run, exchange.format());
    } else if (wanted[0].revents != 0) {
        relay_output(run, exchange);
    } else if (ends) {
        const std::string trouble = stop();
        exchange.finish(trouble, os::now());
    }
}

std::string CommandUpstream::stop() {
    std::string trouble = try_ ? try_->child.end() : "";
    ignored_request_ = try_ && request_began_ && try_->child.left_input_unread();
    try_.reset();
    return trouble;
}

void CommandUpstream::relay_output(Try& run, exchange::Exchange& exchange) {
    const std::size_t count = run.child.output.read(exchange.prepare(os::read_size));
    run.last_output = os::now();
    count > 0 ? exchange.feed(count, run.last_output) : void(run.child.output = {});
}

void CommandUpstream::relay_errors(Try& run, format::Format& format) {
    std::array<char, 4096> block{};
    const std::size_t count = run.child.errors.read(block);
    std::string& text = run.error_line.append(block.data(), count);
    if (count == 0) {
        run.child.errors = {};
    }
    if (const std::size_t end =
            count == 0 || text.size() > block.size() ? text.size() : text.rfind('\n') + 1;
        end > 0) {
        format.on_stderr(std::string_view(text).substr(0, end));
        text.erase(0, end);
    }
}

} // namespace ra::cli
