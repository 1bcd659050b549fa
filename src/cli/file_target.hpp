#pragma once

#include "cli/comparison.hpp"
#include "cli/inputs.hpp"
#include "os/atomic_file.hpp"

#include <optional>

namespace ra::cli {

// Where one input's result goes under -i, -o or --check.
class FileTarget {
public:
    FileTarget(const Options& options, const Input& input, const os::Descriptor& source,
               const struct stat& status);

    void saw_input(std::string_view bytes);
    // `changed` says whether the result differs from the input so far.
    void write(std::string_view bytes, bool changed);
    bool is_empty() const { return size_ == 0; }

    // One of these three ends the work. This one says what --check has found, if anything.
    std::optional<std::string> difference();
    void commit();
    // Keeps a result that must not replace anything. Returns a note on where it went, if anywhere.
    std::string set_aside();

private:
    void start_replacement();

    const Options& options_;
    const Input& input_;
    const os::Descriptor& source_;
    struct stat status_;
    std::optional<os::AtomicFile> file_;
    std::optional<Comparison> comparison_; // A missing golden file gives none.
    std::uint64_t size_ = 0;
};

} // namespace ra::cli
