#include "io/atomic_file.hpp"

#include "io/signals.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

namespace ra::io {

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
        leftovers.temporary_file = nullptr;
    }
}

void AtomicFile::write(std::string_view bytes) {
    if (!file_) {
        open();
    }
    file_.write(bytes);
}

void AtomicFile::commit() {
    write("");
    if (temporary_.empty()) {
        return;
    }
    // Without the sync, a crash could leave the new name on no data, and the old data on no name.
    if ((replaces_ && fsync(file_.number()) != 0) ||
        rename(temporary_.c_str(), target_.c_str()) != 0) {
        throw Error(path_, "write", errno);
    }
    leftovers.temporary_file = nullptr;
    temporary_.clear();
}

void AtomicFile::open() {
    namespace fs = std::filesystem;
    const std::optional<struct stat> old = status_of(path_);
    replaces_ = old.has_value();
    if (old && !S_ISREG(old->st_mode)) {
        file_ = {::open(path_.c_str(), O_WRONLY | O_CLOEXEC), path_};
        if (!file_) {
            throw Error(path_, "write", errno);
        }
        return;
    }
    std::error_code error;
    const fs::path target = old ? fs::canonical(path_, error) : fs::absolute(path_, error);
    if (!error) {
        fs::create_directories(target.parent_path(), error);
    }
    if (error) {
        throw Error(path_, "write", error.value());
    }
    target_ = target;
    std::string temporary =
        target.parent_path() / fmt::format(".reasoning-alias-{}-{}", getpid(), now().count());

    const SignalsHeld held;
    const int number =
        ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
    if (number < 0) {
        throw Error(path_, "make a file in its folder", errno);
    }
    file_ = {number, path_};
    temporary_ = std::move(temporary);
    leftovers.temporary_file = temporary_.c_str();
    if (old) {
        // Only root may give a file away, but its group may be one of ours.
        [[maybe_unused]] const bool owned =
            fchown(number, old->st_uid, old->st_gid) == 0 ||
            fchown(number, static_cast<uid_t>(-1), old->st_gid) == 0;
        if (fchmod(number, old->st_mode & 07777) != 0) {
            throw Error(path_, "keep its permissions", errno);
        }
    }
}

} // namespace ra::io
