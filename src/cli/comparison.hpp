#pragma once

#include "os/descriptor.hpp"

#include <optional>
#include <string>

namespace ra::cli {

// Compares what is written to it with a golden file, or with bytes that it is told to expect.
class Comparison final : public Sink {
public:
    // With no golden file, the bytes come from expect().
    explicit Comparison(os::Descriptor golden, std::span<const std::string> ignored = {})
        : golden_(std::move(golden)), ignored_(ignored) {}

    void expect(std::string_view bytes);
    void write(std::string_view bytes) override;

    // After the last write, describes the line and both versions around the first differing byte.
    std::optional<std::string> difference(std::string_view name);

private:
    std::optional<std::string> difference_ignoring(std::string_view name);
    bool refill();
    std::string_view expected() const { return expected_.view().substr(compared_); }
    void pass(std::string_view same);

    os::Descriptor golden_;
    std::span<const std::string> ignored_;
    Buffer written_; // To leave out ignored members, all of both sides is kept until the end.
    Buffer expected_;
    std::size_t compared_ = 0; // So much of `expected_` has been found equal.
    std::uint64_t line_ = 1;
    std::string before_; // These are the last bytes that were equal.
    std::string actual_; // The result had these bytes from the first difference on.
    bool differs_ = false;
};

} // namespace ra::cli
