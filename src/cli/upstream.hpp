#pragma once

#include "base/interface.hpp"
#include "exchange/watchdog.hpp"
#include "filter/filter.hpp"
#include "format/format.hpp"
#include "os/child.hpp"

#include <optional>
#include <span>
#include <string>

namespace ra::cli {

// Where the filter's input comes from: a file or pipe, or a command.
class Upstream : public Interface {
public:
    // How many bytes came, 0 at the end, or nothing if none did yet.
    virtual std::optional<std::size_t> read(std::span<char> room,
                                            std::optional<Duration> timeout) = 0;
    virtual void grow_pipe() const = 0;
    // Stops it, and says what went wrong with it, if anything did.
    virtual std::string end(bool /*stalled*/) { return ""; }

    virtual bool can_stall() const { return true; }
    // The time that passes now is not the upstream's: it has yet to get the request.
    virtual bool timers_paused() const { return false; }
    // A reply that is not streamed is silent until it is done.
    virtual bool may_stream() const { return true; }
    // What keeps a connection alive before the reply has shown its form, if the request tells.
    virtual std::string_view early_heartbeat() const { return ""; }
};

class FileUpstream final : public Upstream {
public:
    FileUpstream(const os::Descriptor& file, bool regular) : file_(file), regular_(regular) {}

    std::optional<std::size_t> read(std::span<char> room, std::optional<Duration> timeout) override;
    void grow_pipe() const override { file_.grow_pipe(); }
    bool can_stall() const override { return !regular_; }

private:
    const os::Descriptor& file_;
    bool regular_;
};

// The request of --exec. It is rewritten as it is read, and kept for each try.
class Request {
public:
    // A terminal is no request.
    Request(const os::Descriptor& file, filter::Filter& filter);

    void read_more();
    bool whole() const { return whole_; }
    bool blank() const { return !began_; }
    bool asks_for_stream() const { return filter_.pipeline().progress().asks_for_stream; }
    bool is_chat() const { return filter_.pipeline().progress().requests > 0; }
    bool is_invalid() const {
        return !is_chat() && !blank() && filter_.form().syntax() == framing::Syntax::json &&
               filter_.pipeline().diagnostics().worst() != nullptr;
    }
    std::string_view bytes() const { return sink_.text; }
    int descriptor() const { return file_.number(); }

private:
    const os::Descriptor& file_;
    filter::Filter& filter_;
    StringSink sink_;
    Output output_{sink_};
    bool whole_;
    bool began_ = false;
};

// One run of the command. It is fed while its output is read, so that neither side can block the
// other.
class CommandUpstream final : public Upstream {
public:
    // If there is a `screen`, the command's stderr is shown by it, line by line.
    CommandUpstream(const std::vector<std::string>& command, Request& request,
                    const chat::Pipeline& reply, format::View* screen)
        : child_(command, screen != nullptr), request_(request), reply_(reply), screen_(screen) {}

    std::optional<std::size_t> read(std::span<char> room, std::optional<Duration> timeout) override;
    void grow_pipe() const override { child_.output.grow_pipe(); }
    std::string end(bool stalled) override;
    bool timers_paused() const override {
        return !request_.whole() && !request_.blank() && trim(request_.bytes()).empty();
    }
    bool may_stream() const override { return request_.blank() || request_.asks_for_stream(); }

    std::string_view early_heartbeat() const override {
        return !request_.is_chat() ? "" : request_.asks_for_stream() ? ": keep-alive\n" : "\n";
    }

    bool ignored_request() const { return !request_.blank() && child_.left_input_unread(); }

private:
    void relay_errors();

    os::Child child_;
    Request& request_;
    const chat::Pipeline& reply_;
    format::View* screen_;
    std::string complaint_; // a line of the command's stderr that has not ended
    std::size_t fed_ = 0;
    bool output_ended_ = false;
    Duration last_activity_ = os::now();
};

} // namespace ra::cli
