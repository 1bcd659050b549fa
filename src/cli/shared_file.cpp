#include "cli/shared_file.hpp"

#include "cli/views.hpp"

#include <thread>

namespace ra::cli {
namespace {

// Long enough to be worth a thread, and short enough for two outputs to stay small.
constexpr std::uint64_t stretch_size = std::uint64_t{384} << 10;
constexpr std::size_t probe_size = std::size_t{8} << 10;
constexpr std::uint64_t max_probed = 16 * probe_size;

} // namespace

bool SharedFile::pays(const Options& options, const struct stat& status) {
    // The text format has two outputs, and a bare --check has to see all input.
    const bool possible =
        !options.pace && options.format != Format::text && (options.output || !options.check);
    return possible && S_ISREG(status.st_mode) &&
           static_cast<std::uint64_t>(status.st_size) >= 3 * stretch_size &&
           std::thread::hardware_concurrency() > 1;
}

SharedFile::SharedFile(const os::Descriptor& file, std::string_view name, const Options& options,
                       filter::Filter& filter, Output& output)
    : file_(file), filter_(filter), output_(output), offset_(file.seek(0, SEEK_CUR)),
      size_(static_cast<std::uint64_t>(file.status().st_size)),
      second_view_(make_view(options, second_output_, second_output_)),
      second_filter_(options.settings, {.drop_comments = options.drop_comments},
                     second_view_.get()),
      name_(name) {}

std::optional<std::size_t> SharedFile::read(std::span<char> room,
                                            std::optional<Duration> /*timeout*/) {
    if (stretch_ && offset_ == stretch_->begin) {
        collect(*stretch_);
    }
    if (!stretch_ && offset_ >= next_plan_) {
        plan();
    }
    const std::size_t count = file_.read(room.first(
        std::min<std::uint64_t>(room.size(), stretch_ ? stretch_->begin - offset_ : room.size())));
    offset_ += count;
    return count;
}

// Where a reply may well start: after an end mark, or at a line that opens an object.
std::optional<std::uint64_t> SharedFile::next_boundary(std::uint64_t offset) {
    const bool sse = filter_.form().syntax() == framing::Syntax::sse;
    for (std::uint64_t at = offset; at < offset + max_probed && at + stretch_size / 2 < size_;
         at += probe_size) {
        char* const room = probe_.prepare(probe_size);
        const std::string_view bytes(room, file_.read_at({room, probe_size}, at));
        const std::string_view mark = sse ? "DONE]" : "\n{";
        if (const std::size_t found = bytes.find(mark); found != std::string_view::npos) {
            return at + (sse ? std::min(bytes.find_first_not_of("\r\n", found + mark.size()),
                                        bytes.size())
                             : found + 1);
        }
    }
    return std::nullopt;
}

void SharedFile::plan() {
    const framing::Syntax syntax = filter_.form().syntax();
    if (syntax != framing::Syntax::sse && syntax != framing::Syntax::json) {
        return;
    }
    const auto begin = next_boundary(offset_ + stretch_size);
    const auto end = begin ? next_boundary(*begin + stretch_size) : std::nullopt;
    if (!begin || !end) {
        back_off();
        return;
    }
    try {
        os::Worker& worker = worker_ ? *worker_ : worker_.emplace([this] { work(); });
        stretch_ = {*begin, *end, syntax};
        worker.start();
    } catch (const std::system_error&) {
        next_plan_ = size_; // one thread does it all
    }
}

void SharedFile::work() noexcept {
    try {
        usable_ = stretch_ && filter_stretch(*stretch_);
    } catch (const std::exception&) {
        usable_ = false; // the main filter will meet the same trouble, and report it
    }
}

// One long stream has no boundary, and guesses in it should cost next to nothing.
void SharedFile::back_off() {
    next_plan_ = offset_ + (stretch_size << std::min<std::uint64_t>(++failures_, 8));
}

bool SharedFile::filter_stretch(Stretch stretch) {
    second_output_.discard();
    second_output_.hold();
    second_filter_.start({.resumes = stretch.syntax});
    if (second_view_) {
        second_view_->start({name_});
    }
    for (std::uint64_t at = stretch.begin; at < stretch.end;) {
        const std::size_t count = file_.read_at(
            second_filter_.prepare(std::min<std::uint64_t>(os::read_size, stretch.end - at)), at);
        if (count == 0) {
            return false;
        }
        at += count;
        second_filter_.take(count);
        second_filter_.give(second_view_ ? nullptr : &second_output_);
    }
    const bool usable =
        second_filter_.idle() && second_filter_.pipeline().diagnostics().all().empty();
    if (!usable) {
        second_filter_.take_end(); // leaves its view with no reply open
    }
    return usable;
}

void SharedFile::collect(Stretch stretch) {
    worker_->wait();
    stretch_.reset();
    if (!usable_ || !filter_.idle()) {
        back_off();
        return;
    }
    failures_ = 0;
    filter_.skip(second_filter_);
    offset_ = file_.seek(static_cast<off_t>(stretch.end), SEEK_SET);
    second_output_.exchange(finished_);
    plan();
    output_.write(finished_.view());
}

} // namespace ra::cli
