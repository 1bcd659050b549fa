#pragma once

// The upstreams of an exchange, and the loop that connects them to it.

#include "cli/options.hpp"
#include "filter/request_filter.hpp"
#include "os/child.hpp"

#include <functional>

namespace ra::cli {

class Upstream : public Interface {
public:
    // Waits until the timeout for more input, and tells the exchange what came.
    virtual void read(exchange::Exchange& exchange, std::optional<Duration> timeout) = 0;
    // Ends it early, and says what went wrong with that, if anything did.
    virtual std::string stop() { return ""; }
};

// Runs an exchange to its end, and returns false if its input is skipped. `on_turn` sees each step
// first, and may shorten the timeout.
bool drive(exchange::Exchange& exchange, Upstream& upstream,
           const std::function<void(exchange::Next&)>& on_turn);

// A file or a pipe.
class FileUpstream final : public Upstream {
public:
    FileUpstream(const os::Descriptor& file, const struct stat& status,
                 std::function<void(std::string_view)> on_bytes)
        : file_(file),
          size_(S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0),
          on_bytes_(std::move(on_bytes)) {}

    void read(exchange::Exchange& exchange, std::optional<Duration> timeout) override;

private:
    const os::Descriptor& file_;
    std::uint64_t size_; // If one short read gives this much, that is the whole file.
    std::function<void(std::string_view)> on_bytes_;
};

// The command of --exec, with its request. Each try runs the command anew. It is fed while its
// output is read, so that neither side can block the other.
class CommandUpstream final : public Upstream {
public:
    CommandUpstream(const Options& options, const os::Descriptor& request, bool may_be_empty);

    // Reads more of the request, which is rewritten and kept. Returns false once that is whole.
    bool read_request();
    const filter::Filter& request() const { return request_.filter(); }
    bool ignored_request() const { return ignored_request_; }

    void read(exchange::Exchange& exchange, std::optional<Duration> timeout) override;
    std::string stop() override;

private:
    // One run of the command.
    struct Try {
        Try(const std::vector<std::string>& command, bool pipes_errors)
            : child(command, pipes_errors) {}

        os::Child child;
        std::size_t fed = 0;
        std::string error_line; // This line of its stderr has not ended yet.
        Duration last_output = os::now();
    };

    static void relay_output(Try& run, exchange::Exchange& exchange);
    static void relay_errors(Try& run, format::Format& format);

    const Options& options_;
    const os::Descriptor& source_;
    filter::RequestFilter request_;
    bool request_whole_;
    bool request_began_ = false;
    bool ignored_request_ = false;
    std::optional<Try> try_;
};

} // namespace ra::cli
