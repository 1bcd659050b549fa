#pragma once

#include "base/buffer.hpp"
#include "base/interface.hpp"

#include <string>
#include <string_view>

namespace ra {

// Where output ends up: a descriptor, a comparison with a golden file, a string.
class Sink : public Interface {
public:
    virtual void write(std::string_view bytes) = 0;
    // These bytes are no part of the output, and only show that more will come.
    virtual void keep_alive(std::string_view bytes) { write(bytes); }
};

class StringSink final : public Sink {
public:
    void write(std::string_view bytes) override { text += bytes; }
    std::string text;
};

// Gathers small writes for a sink. It can also hold them back, for as long as it is not known
// whether they are wanted: a try that may be repeated, a file that may be skipped.
class Output {
public:
    explicit Output(Sink& sink) : sink_(&sink) {}

    [[gnu::always_inline]] void write(std::string_view bytes) {
        if (bytes.size() >= large || (buffer_.size() >= full && !holding_)) [[unlikely]] {
            write_through(bytes);
        } else {
            buffer_.append(bytes);
        }
    }
    template <class... Pieces> void write(const Pieces&... pieces) {
        (write(std::string_view(pieces)), ...);
    }

    void flush() {
        if (!holding_ && !buffer_.empty()) {
            const std::string_view bytes = buffer_.view();
            buffer_.clear();
            sink_->write(bytes);
        }
    }

    void hold() {
        flush();
        holding_ = true;
    }
    void release() { holding_ = false; }
    void discard() {
        buffer_.clear();
        holding_ = false;
    }
    // Swaps the pending bytes into `other` without copying them.
    void drain_into(Buffer& other) {
        std::swap(buffer_, other);
        buffer_.clear();
    }
    bool holding() const { return holding_; }
    std::size_t pending() const { return buffer_.size(); }

private:
    static constexpr std::size_t large = std::size_t{32}
                                         << 10; // Such a piece is cheaper to write than to copy.
    static constexpr std::size_t full = std::size_t{192} << 10;

    [[gnu::noinline]] void write_through(std::string_view bytes) {
        flush();
        if (holding_ || bytes.size() < large) {
            buffer_.append(bytes);
        } else {
            sink_->write(bytes);
        }
    }

    Sink* sink_;
    Buffer buffer_;
    bool holding_ = false;
};

} // namespace ra
