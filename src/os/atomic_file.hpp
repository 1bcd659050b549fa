#pragma once

#include "os/descriptor.hpp"

#include <string>

namespace ra::os {

// A file that appears whole, at commit(), or not at all. It follows a symlink, and gives nobody
// more access than the file that it replaces, or else than its source. A device, a FIFO or one of
// the program's own descriptors is simply written to.
class AtomicFile final : public Sink {
public:
    // `old` is what was at the path when the work began. With no source, only the user may read it.
    AtomicFile(std::string path, std::optional<struct stat> old, const Descriptor* source)
        : path_(std::move(path)), old_(old), source_(source) {}
    ~AtomicFile() override;

    void write(std::string_view bytes) override;
    // Throws if somebody else has changed the old file meanwhile.
    void commit();
    // Leaves the old file, and puts what was written at this other path. False if that is nothing.
    bool commit_as(const std::string& path);
    // Puts what was written at this path, unless something is there.
    bool commit_if_free(const std::string& path);

private:
    bool open_stream();
    void open_temporary();
    void rename_to(const std::string& path);

    std::string path_;
    std::optional<struct stat> old_;
    const Descriptor* source_;
    std::string target_; // This is the path with its symlinks followed.
    std::string temporary_;
    Descriptor file_;
};

} // namespace ra::os
