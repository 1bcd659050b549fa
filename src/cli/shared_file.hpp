#pragma once

#include "cli/options.hpp"
#include "cli/upstream.hpp"
#include "format/format.hpp"
#include "os/worker.hpp"

#include <memory>
#include <optional>

namespace ra::cli {

// A large file of many replies, of which a second thread filters every other stretch.
//
// That thread has a filter of its own, and guesses that its stretch starts between two replies. Its
// output is used only if the guess was right, the stretch also ends so, and nothing was wrong in
// it. Otherwise the main filter reads the stretch itself, so the result never depends on the
// threads.
class SharedFile final : public Upstream {
public:
    static bool pays(const Options& options, const struct stat& status);

    SharedFile(const os::Descriptor& file, std::string_view name, const Options& options,
               filter::Filter& filter, Output& output);

    std::optional<std::size_t> read(std::span<char> room, std::optional<Duration> timeout) override;
    void grow_pipe() const override {}
    bool can_stall() const override { return false; }

private:
    struct Stretch {
        std::uint64_t begin;
        std::uint64_t end;
        framing::Syntax syntax;
    };

    std::optional<std::uint64_t> next_boundary(std::uint64_t offset);
    void plan();
    void back_off();
    void work() noexcept;
    bool filter_stretch(Stretch stretch);
    void collect(Stretch stretch);

    const os::Descriptor& file_;
    filter::Filter& filter_;
    Output& output_;
    std::uint64_t offset_;
    std::uint64_t size_;
    std::uint64_t next_plan_ = 0; // not before this offset
    std::uint64_t failures_ = 0;  // in a row
    Buffer probe_;
    Buffer finished_;

    // The second thread's, from plan() to collect().
    StringSink unused_; // the output is always held
    Output second_output_{unused_};
    std::unique_ptr<format::View> second_view_;
    filter::Filter second_filter_;
    std::string_view name_;
    std::optional<Stretch> stretch_;
    bool usable_ = false;
    std::optional<os::Worker> worker_; // last, since its destructor waits for the thread
};

} // namespace ra::cli
