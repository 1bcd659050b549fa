#pragma once

#include "os/descriptor.hpp"
#include "os/signals.hpp"

#include <string>
#include <vector>

namespace ra::os {

// A command that runs without a shell, in a session of its own, with pipes for stdin and stdout.
class Child {
public:
    // With `pipes_errors`, its stderr is a pipe too. Throws FatalError if it cannot start.
    Child(const std::vector<std::string>& command, bool pipes_errors);
    ~Child() { pid_ != 0 ? void(reap()) : void(); }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    // Writes what its stdin takes without waiting, and says how much that was.
    std::size_t feed(std::string_view bytes) const;
    bool left_input_unread() const;

    bool has_exited() const { return os::has_exited(pid_); }
    // Ends it, if need be, and all that it started. Says how it failed, if it did by itself.
    std::string end();

    Descriptor input; // Resetting this gives the child the end of its input.
    Descriptor output;
    Descriptor errors;

private:
    // Ends it. Returns whether SIGTERM was enough, and its wait status.
    std::pair<bool, int> reap();
    Descriptor input_reader_; // This stays open, to show what is left in the pipe.
    pid_t pid_ = 0;
};

} // namespace ra::os
