#pragma once

#include "base/output.hpp"
#include "base/time.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace ra::os {

// Something could not be read, written or started.
struct Error : std::runtime_error {
    // Reads as "SUBJECT: cannot ACTION: the cause".
    Error(std::string_view subject, std::string_view action, int number);
    using std::runtime_error::runtime_error;
};

// Every other input would fail in the same way, so this ends the run.
struct FatalError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// An open file and its name for messages. It closes all but the standard three.
class Descriptor {
public:
    Descriptor() = default;
    Descriptor(int number, std::string name) : number_(number), name_(std::move(name)) {}
    Descriptor(Descriptor&& other) noexcept { *this = std::move(other); }
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        std::swap(name_, other.name_);
        return *this;
    }
    ~Descriptor();

    static Descriptor open(const std::string& path);
    // The result is not open if there is no such file.
    static Descriptor open_if_there(const std::string& path);

    explicit operator bool() const { return number_ >= 0; }
    int number() const { return number_; }
    const std::string& name() const { return name_; }
    struct stat status() const;
    bool is_terminal() const;

    // Both wait as long as it takes, even if the descriptor does not block. 0 is the end.
    std::size_t read(std::span<char> room) const;
    void write(std::string_view bytes) const;
    std::string read_all() const;

    // These two are for regular files.
    std::size_t read_at(std::span<char> room, std::uint64_t offset) const;
    std::uint64_t seek(off_t offset, int whence) const;

    // Lets a pipe hold more, so that each read and write moves more. Any other file ignores it.
    void grow_pipe() const;

private:
    int number_ = -1;
    std::string name_;
};

// The program's stdout. A terminal gets nothing that could steer it, and a failure is fatal.
class StandardOutput final : public Sink {
public:
    void write(std::string_view bytes) override;

    const Descriptor descriptor{1, "<stdout>"};

private:
    bool is_terminal_ = descriptor.is_terminal();
    std::string cut_character_; // The next write will end this UTF-8 sequence.
    std::uint64_t written_ = 0;
};

// Whether any is ready in time. A signal may end the wait early.
bool wait_for(std::span<pollfd> descriptors, std::optional<Duration> timeout);

inline bool same_file(const struct stat& left, const struct stat& right) {
    return left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

// Keeps a file from being opened under the number of a closed stdin, stdout or stderr.
void reserve_standard_descriptors();

std::optional<struct stat> status_of(const std::string& path);
std::size_t terminal_columns(int descriptor);
Duration now();

// Past this much traffic, a pipe is worth widening.
inline constexpr std::size_t bulk_size = std::size_t{64} << 10;
inline constexpr std::size_t read_size = std::size_t{128} << 10;

} // namespace ra::os
