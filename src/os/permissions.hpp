#pragma once

// A file that takes the place of another, or is made from it, lets nobody do more than that one.

#include "os/descriptor.hpp"

namespace ra::os {

// Gives a new file the owner, mode, ACL and extended attributes of the one at `path`.
void copy_permissions(const std::string& path, const struct stat& old, const Descriptor& file);

// Takes from a new file's group and others the access that they do not have to its source.
void limit_permissions(const Descriptor& source, const Descriptor& file);

} // namespace ra::os
