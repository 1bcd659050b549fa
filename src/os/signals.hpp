#pragma once

#include "os/descriptor.hpp"

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <set>
#include <string>

namespace ra::os {

// Gives one thread at a time the lists of what must not outlive the program. Meanwhile no signal
// can end the program, so a thing can be made and listed in one step.
class Leftovers {
public:
    Leftovers();
    ~Leftovers();
    Leftovers(const Leftovers&) = delete;
    Leftovers& operator=(const Leftovers&) = delete;

    std::set<std::string>& temporary_files;
    std::set<pid_t>& children; // Each leads a process group.

private:
    sigset_t before_{};
};

// While this is set, a signal first erases the last line of the terminal.
inline std::atomic<bool> status_line_shown = false;

// From here on, a signal that ends the program clears the leftovers first.
void handle_signals();

[[noreturn]] void die_of(int signal);
// Clears the leftovers, and ends the program without waiting for its other threads.
[[noreturn]] void exit_at_once(int status);

// From here on, SIGINT and SIGTERM do nothing but put a byte into the pipe that is returned.
const Descriptor& report_stop_signals();

// The child is not reaped, so its id goes on naming its group and no other.
bool has_exited(pid_t child);

// Ends a child and all that it started. Returns false if the child ignored SIGTERM.
bool end_process_group(pid_t child);

} // namespace ra::os
