#include "os/descriptor.hpp"

#include "base/text.hpp"
#include "os/signals.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <climits>
#include <csignal>
#include <system_error>

namespace ra::os {
namespace {

// Whether a call that failed is worth making again, once the descriptor is ready.
bool wait_to_repeat(int descriptor, short event) {
    if (errno == EAGAIN) {
        std::array<pollfd, 1> wanted{{{descriptor, event, 0}}};
        wait_for(wanted, std::nullopt);
        return true;
    }
    return errno == EINTR;
}

} // namespace

Error::Error(std::string_view subject, std::string_view action, int number)
    : runtime_error(fmt::format("{}: cannot {}: {}", subject, action,
                                std::generic_category().message(number))) {}

Descriptor::~Descriptor() {
    if (number_ > STDERR_FILENO) {
        close(number_);
    }
}

Descriptor Descriptor::open(const std::string& path) {
    Descriptor file = open_if_there(path);
    return file ? std::move(file) : throw Error(path, "read", ENOENT);
}

Descriptor Descriptor::open_if_there(const std::string& path) {
    const int number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (number < 0 && errno != ENOENT) {
        throw Error(path, "read", errno);
    }
    return {number, path};
}

struct stat Descriptor::status() const {
    struct stat status {};
    if (fstat(number_, &status) != 0) {
        throw Error(name_, "use it", errno);
    }
    return status;
}

bool Descriptor::is_terminal() const { return isatty(number_) != 0; }

std::size_t Descriptor::read(std::span<char> room) const {
    while (true) {
        if (const ssize_t count = ::read(number_, room.data(), room.size()); count >= 0) {
            return static_cast<std::size_t>(count);
        }
        if (!wait_to_repeat(number_, POLLIN)) {
            throw Error(name_, "read", errno);
        }
    }
}

void Descriptor::write(std::string_view bytes) const {
    while (!bytes.empty()) {
        if (const ssize_t count = ::write(number_, bytes.data(), bytes.size()); count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (errno == EPIPE) {
            die_of(SIGPIPE);
        } else if (!wait_to_repeat(number_, POLLOUT)) {
            throw Error(name_, "write", errno);
        }
    }
}

std::string Descriptor::read_all() const {
    std::string bytes(static_cast<std::size_t>(status().st_size) + 1, '\0');
    std::size_t size = 0;
    while (const std::size_t count = read(std::span(bytes).subspan(size))) {
        size += count;
        bytes.resize(size < bytes.size() ? bytes.size() : size + read_size); // A pipe has no size.
    }
    bytes.resize(size);
    return bytes;
}

std::size_t Descriptor::read_at(std::span<char> room, std::uint64_t offset) const {
    const ssize_t count = pread(number_, room.data(), room.size(), static_cast<off_t>(offset));
    return count >= 0 ? static_cast<std::size_t>(count) : throw Error(name_, "read", errno);
}

std::uint64_t Descriptor::seek(off_t offset, int whence) const {
    const off_t position = lseek(number_, offset, whence);
    return position >= 0 ? static_cast<std::uint64_t>(position) : throw Error(name_, "read", errno);
}

void Descriptor::grow_pipe() const {
#ifdef F_SETPIPE_SZ
    fcntl(number_, F_SETPIPE_SZ, static_cast<int>(2 * read_size));
#endif
}

void StandardOutput::write(std::string_view bytes) {
    if (written_ < bulk_size && (written_ += bytes.size()) >= bulk_size) {
        descriptor.grow_pipe();
    }
    std::string text;
    if (is_terminal_) {
        text = std::exchange(cut_character_, {}).append(bytes);
        for (std::size_t size = std::min<std::size_t>(3, text.size()); size > 0; --size) {
            if (std::cmp_greater(
                    std::countl_one(static_cast<unsigned char>(text[text.size() - size])), size)) {
                cut_character_ = text.substr(text.size() - size);
            }
        }
        bytes = text =
            for_terminal(std::string_view(text).substr(0, text.size() - cut_character_.size()));
    }
    try {
        descriptor.write(bytes);
    } catch (const Error& error) {
        throw FatalError(error.what());
    }
}

bool wait_for(std::span<pollfd> descriptors, std::optional<Duration> timeout) {
    const std::int64_t milliseconds =
        timeout ? std::clamp<std::int64_t>(
                      std::chrono::ceil<std::chrono::milliseconds>(*timeout).count(), 0, INT_MAX)
                : -1;
    return poll(descriptors.data(), descriptors.size(), static_cast<int>(milliseconds)) > 0;
}

void reserve_standard_descriptors() {
    for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(number, F_GETFD) < 0) {
            // Stdin and stdout are opened the wrong way round, so that their use still fails.
            open("/dev/null", number == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
        }
    }
}

std::optional<struct stat> status_of(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::size_t terminal_columns(int descriptor) {
    winsize size{};
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

Duration now() { return std::chrono::steady_clock::now().time_since_epoch(); }

} // namespace ra::os
