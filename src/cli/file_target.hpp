#pragma once

#include "cli/comparison.hpp"
#include "cli/inputs.hpp"
#include "filter/filter.hpp"
#include "os/atomic_file.hpp"

#include <optional>

namespace ra::cli {

// Where each input's result goes under -i, -o or --check.
class FileTarget final : public Sink {
public:
    FileTarget(const Options& options, const filter::Filter& filter)
        : options_(options), filter_(filter) {}

    void open(const Input& input, const os::Descriptor& source, const struct stat& status);
    void saw_input(std::string_view bytes);
    void write(std::string_view bytes) override;

    // Returns what --check has to say, if it found a difference.
    std::optional<std::string> commit();
    // For a result that must not replace anything. Returns a note on where it went, if anywhere.
    std::string set_aside();
    bool is_empty() const { return empty_; }
    void abandon() { file_.reset(); }

private:
    void start_replacement();

    const Options& options_;
    const filter::Filter& filter_;
    const Input* input_ = nullptr;
    const os::Descriptor* source_ = nullptr;
    std::optional<os::AtomicFile> file_;
    struct stat source_status_ {};
    bool empty_ = true;
    Comparison comparison_;
    bool golden_is_missing_ = false;
    std::uint64_t unchanged_ = 0; // under -i: bytes that were passed over before the first change
};

} // namespace ra::cli
