#include "os/permissions.hpp"

#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <cstring>

namespace ra::os {
namespace {

#ifdef __linux__
constexpr const char* acl = "system.posix_acl_access";

bool has_acl(const Descriptor& file) { return fgetxattr(file.number(), acl, nullptr, 0) > 0; }

void copy_attributes(const std::string& path, const Descriptor& file) {
    constexpr std::size_t max_size = 65536; // Linux allows no more, for names or for a value.
    fremovexattr(file.number(), acl);       // The folder may have given it one.
    Buffer names;
    Buffer value;
    const ssize_t size = listxattr(path.c_str(), names.prepare(max_size), max_size);
    for (const char* name = names.begin(); name - names.begin() < size;
         name += std::strlen(name) + 1) {
        const ssize_t length = getxattr(path.c_str(), name, value.prepare(max_size), max_size);
        // The system gives out security labels by itself, and may refuse any other.
        if ((length < 0 || fsetxattr(file.number(), name, value.begin(),
                                     static_cast<std::size_t>(length), 0) != 0) &&
            !std::string_view(name).starts_with("security.")) {
            throw Error(file.name(), "keep its extended attributes", errno);
        }
    }
}
#else
bool has_acl(const Descriptor& /*file*/) { return false; }
void copy_attributes(const std::string& /*path*/, const Descriptor& /*file*/) {}
#endif

void set_mode(const Descriptor& file, mode_t mode) {
    if (fchmod(file.number(), mode & 07777) != 0) {
        throw Error(file.name(), "set its permissions", errno);
    }
}

} // namespace

void copy_permissions(const std::string& path, const struct stat& old, const Descriptor& file) {
    // Only root may give a file away, but its group may be one of ours.
    const bool same_group = fchown(file.number(), old.st_uid, old.st_gid) == 0 ||
                            fchown(file.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
    copy_attributes(path, file);
    const mode_t like_others = (old.st_mode & S_IRWXO) << 3;
    set_mode(file, same_group ? old.st_mode : old.st_mode & (~mode_t{S_IRWXG} | like_others));
}

void limit_permissions(const Descriptor& source, const Descriptor& file) {
    const struct stat from = source.status();
    if (!S_ISREG(from.st_mode) || (from.st_mode & (S_IRGRP | S_IROTH)) == (S_IRGRP | S_IROTH)) {
        return;
    }
    // With an ACL, the group bits are its mask, and speak of other people in each file.
    const struct stat to = file.status();
    const bool group_may = (from.st_mode & S_IRGRP) != 0 && from.st_gid == to.st_gid &&
                           !has_acl(source) && !has_acl(file);
    set_mode(file, to.st_mode & (group_may ? S_IRWXU | S_IRWXG : S_IRWXU));
}

} // namespace ra::os
