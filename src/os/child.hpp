#pragma once

#include "os/descriptor.hpp"
#include "os/signals.hpp"

#include <string>
#include <vector>

namespace ra::os {

struct StartError : Error {
    using Error::Error;
};

// A command that runs without a shell, in a session of its own, with pipes for its stdin and
// stdout.
class Child {
public:
    // Throws StartError if it cannot start.
    // With `pipes_errors`, its stderr is a pipe too.
    Child(const std::vector<std::string>& command, bool pipes_errors);
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    // Writes what its stdin takes without waiting, and says how much that was.
    std::size_t feed(std::string_view bytes) const;
    bool left_input_unread() const;

    bool has_exited() const;
    Ending end();

    Descriptor input; // reset it to give the child its end of input
    Descriptor output;
    Descriptor errors;
    // Becomes readable when the child may have exited.
    static int exit_notice();

private:
    Descriptor input_reader_; // kept, to see what is left in the pipe
    pid_t pid_ = 0;
};

} // namespace ra::os
