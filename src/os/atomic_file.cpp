#include "os/atomic_file.hpp"

#include "base/text.hpp"
#include "os/permissions.hpp"
#include "os/signals.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

namespace ra::os {
namespace {

bool same_version(const struct stat& left, const struct stat& right) {
#ifdef __APPLE__
    constexpr auto changed = &stat::st_mtimespec;
#else
    constexpr auto changed = &stat::st_mtim;
#endif
    return same_file(left, right) && left.st_size == right.st_size &&
           left.st_mode == right.st_mode && (left.*changed).tv_sec == (right.*changed).tv_sec &&
           (left.*changed).tv_nsec == (right.*changed).tv_nsec;
}

// The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or -1. Opened by its
// name, a file behind it would lose its place and its append mode.
int descriptor_behind(const std::string& path, const struct stat& status) {
    const bool is_alias = path.starts_with("/dev/") || path.starts_with("/proc/");
    const auto numbered = parse_count(std::string_view(path).substr(path.rfind('/') + 1));
    for (const int number : {static_cast<int>(numbered.value_or(STDOUT_FILENO)), STDERR_FILENO}) {
        if (struct stat own{}; is_alias && fstat(number, &own) == 0 && same_file(own, status)) {
            return number;
        }
    }
    return -1;
}

} // namespace

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
        Leftovers().temporary_files.erase(temporary_);
    }
}

void AtomicFile::write(std::string_view bytes) {
    if (!file_ && !open_stream()) {
        open_temporary();
    }
    file_.write(bytes);
}

void AtomicFile::commit() {
    write("");
    if (temporary_.empty()) {
        return;
    }
    // Without the sync, a crash could leave the new name on no data, and the old data on no name.
    if (old_ && fsync(file_.number()) != 0) {
        throw Error(path_, "write", errno);
    }
    if (const auto now = status_of(path_);
        old_ ? !now || !same_version(*now, *old_) : now.has_value()) {
        throw Error(path_ + ": left as it is: somebody else changed it meanwhile");
    }
    rename_to(target_);
}

bool AtomicFile::commit_as(const std::string& path) {
    const bool has_bytes = !temporary_.empty();
    if (has_bytes) {
        rename_to(path);
    }
    return has_bytes;
}

// Unlike a rename, a link never replaces anything. The temporary name goes with this object.
bool AtomicFile::commit_if_free(const std::string& path) {
    return link(temporary_.c_str(), path.c_str()) == 0 ||
           (errno == EEXIST ? false : throw Error(path, "write", errno));
}

void AtomicFile::rename_to(const std::string& path) {
    if (rename(temporary_.c_str(), path.c_str()) != 0) {
        throw Error(path_, "write", errno);
    }
    Leftovers().temporary_files.erase(std::exchange(temporary_, {}));
}

bool AtomicFile::open_stream() {
    const int own = old_ ? descriptor_behind(path_, *old_) : -1;
    if (!old_ || (own < 0 && S_ISREG(old_->st_mode))) {
        return false;
    }
    file_ = {own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open(path_.c_str(), O_WRONLY | O_CLOEXEC),
             path_};
    if (!file_) {
        throw Error(path_, "write", errno);
    }
    return true;
}

void AtomicFile::open_temporary() {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::path target = old_ ? fs::canonical(path_, error) : fs::absolute(path_, error);
    if (!error) {
        fs::create_directories(target.parent_path(), error);
    }
    if (error) {
        throw Error(path_, "write", error.value());
    }
    target_ = target;
    // Neither the time nor the address alone tells the files of two threads apart for certain.
    std::string temporary =
        target.parent_path() /
        fmt::format(".reasoning-alias-{}-{}-{}", getpid(), fmt::ptr(this), now().count());

    const Leftovers leftovers;
    const int number = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            old_ || source_ == nullptr ? 0600 : 0666);
    if (number < 0) {
        throw Error(path_, "make a file in its folder", errno);
    }
    file_ = {number, path_};
    temporary_ = std::move(temporary);
    leftovers.temporary_files.insert(temporary_);
    if (old_) {
        copy_permissions(target_, *old_, file_);
    } else if (source_ != nullptr) {
        limit_permissions(*source_, file_);
    }
}

} // namespace ra::os
