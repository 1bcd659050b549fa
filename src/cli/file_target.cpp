#include "cli/file_target.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace ra::cli {

void FileTarget::open(const Input& input, const os::Descriptor& source, const struct stat& status) {
    source_status_ = status;
    empty_ = true;
    input_ = &input;
    source_ = &source;
    unchanged_ = 0;
    if (options_.check) {
        os::Descriptor golden =
            options_.output ? os::Descriptor::open_if_there(input.target) : os::Descriptor();
        golden_is_missing_ = options_.output && !golden;
        comparison_.start(std::move(golden));
    } else if (options_.output) {
        // Paths were compared before, but a link or a redirection can still lead back to the input.
        const auto target = os::status_of(input.target);
        if (target && S_ISREG(target->st_mode) && os::same_file(*target, status)) {
            throw os::Error(
                fmt::format("{}: it is the same file as the input {}", input.target, input.name()));
        }
        file_.emplace(input.target, target, source);
    }
}

void FileTarget::saw_input(std::string_view bytes) {
    if (options_.check && !options_.output) {
        comparison_.expect(bytes);
    }
}

void FileTarget::write(std::string_view bytes) {
    empty_ = false;
    if (options_.check) {
        comparison_.write(bytes);
        return;
    }
    start_replacement();
    if (file_) {
        file_->write(bytes);
    } else {
        unchanged_ += bytes.size();
    }
}

std::optional<std::string> FileTarget::commit() {
    if (options_.check) {
        if (golden_is_missing_) {
            return printable(fmt::format("{}: missing: the golden file of {}", input_->target,
                                         input_->name())) +
                   "\n";
        }
        return comparison_.difference(options_.output ? input_->target : input_->name());
    }
    start_replacement();
    if (file_) {
        file_->commit();
        file_.reset();
    }
    if (options_.output) {
        unlink((input_->target + failed_suffix).c_str());
    }
    return std::nullopt;
}

std::string FileTarget::set_aside() {
    const std::string path = input_->target + failed_suffix;
    const bool kept = file_ && file_->commit_as(path);
    file_.reset();
    return kept ? fmt::format("{}: not written; the failed result is in {}", input_->target, path)
                : "";
}

// Under -i nothing is written until something changes. Then the start is copied from the old file.
void FileTarget::start_replacement() {
    if (file_ || !filter_.changed()) {
        return;
    }
    file_.emplace(input_->path, source_status_, *source_);
    Buffer block;
    for (std::uint64_t copied = 0; copied < unchanged_;) {
        const std::size_t wanted = std::min<std::uint64_t>(unchanged_ - copied, os::read_size);
        const std::size_t count = source_->read_at({block.prepare(wanted), wanted}, copied);
        if (count == 0) {
            throw os::Error(input_->path + ": it shrank while it was read");
        }
        file_->write({block.begin(), count});
        copied += count;
    }
}

} // namespace ra::cli
