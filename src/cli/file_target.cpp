#include "cli/file_target.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace ra::cli {

FileTarget::FileTarget(const Options& options, const Input& input, const os::Descriptor& source,
                       const struct stat& status)
    : options_(options), input_(input), source_(source), status_(status) {
    if (options.check) {
        os::Descriptor golden =
            options.output ? os::Descriptor::open_if_there(input.target) : os::Descriptor();
        if (golden || !options.output) {
            comparison_.emplace(std::move(golden), options.ignored);
        }
    } else if (options.output) {
        // Paths were compared before, but a link or a redirection can still lead back to the input.
        const auto target = os::status_of(input.target);
        if (target && S_ISREG(target->st_mode) && os::same_file(*target, status)) {
            throw os::Error(
                fmt::format("{}: it is the same file as the input {}", input.target, input.name()));
        }
        file_.emplace(input.target, target, &source);
    }
}

void FileTarget::saw_input(std::string_view bytes) {
    if (comparison_ && !options_.output) {
        comparison_->expect(bytes);
    }
}

void FileTarget::write(std::string_view bytes, bool changed) {
    if (options_.in_place && changed && !file_) {
        start_replacement();
    }
    if (file_) {
        file_->write(bytes);
    } else if (comparison_) {
        comparison_->write(bytes);
    }
    size_ += bytes.size();
}

// Under -i nothing is written until something changes. Then the start is copied from the old file.
void FileTarget::start_replacement() {
    os::AtomicFile& file = file_.emplace(input_.path, status_, &source_);
    Buffer block;
    for (std::uint64_t copied = 0; copied < size_;) {
        const std::size_t wanted = std::min<std::uint64_t>(size_ - copied, os::read_size);
        const std::size_t count = source_.read_at({block.prepare(wanted), wanted}, copied);
        if (count == 0) {
            throw os::Error(input_.path + ": it shrank while it was read");
        }
        file.write({block.begin(), count});
        copied += count;
    }
}

std::optional<std::string> FileTarget::difference() {
    if (!comparison_) {
        return printable(fmt::format("{}: missing: the golden file of {}", input_.target,
                                     input_.name())) +
               "\n";
    }
    return comparison_->difference(options_.output ? input_.target : input_.name());
}

void FileTarget::commit() {
    if (file_) {
        file_->commit();
    }
    if (options_.output) {
        unlink((input_.target + failed_suffix).c_str());
    }
}

std::string FileTarget::set_aside() {
    const std::string path = input_.target + failed_suffix;
    return file_ && file_->commit_as(path)
               ? fmt::format("{}: not written; the failed result is in {}", input_.target, path)
               : "";
}

} // namespace ra::cli
