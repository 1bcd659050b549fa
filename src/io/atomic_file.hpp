#pragma once

#include "io/descriptor.hpp"

#include <string>

namespace ra::io {

// A file that appears whole, at commit(), or not at all. It keeps the permissions of one that it
// replaces, and follows a symlink. A device or a pipe is simply written to.
class AtomicFile final : public Sink {
public:
    explicit AtomicFile(std::string path) : path_(std::move(path)) {}
    ~AtomicFile() override;

    void write(std::string_view bytes) override;
    void commit();

private:
    void open();

    std::string path_;
    std::string target_; // with symlinks followed
    std::string temporary_;
    Descriptor file_;
    bool replaces_ = false;
};

} // namespace ra::io
