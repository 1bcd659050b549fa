#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>

namespace ra::os {

// What must not outlive the program, however it ends.
struct Leftovers {
    std::atomic<const char*> temporary_file = nullptr;
    std::atomic<pid_t> child = 0; // which leads a process group
    std::atomic<bool> status_line = false;
};
inline Leftovers leftovers;

// From here on, a signal that ends the program clears the leftovers first.
void handle_signals();

[[noreturn]] void die_of(int signal);

bool has_exited(pid_t child);

struct Ending {
    int status = 0; // as from waitpid
    bool ignored_sigterm = false;
};

// Ends a child, if it has not ended by itself, and all that it started.
Ending end_process_group(pid_t child);

// Puts signals off, while a thing is made and noted as a leftover.
class SignalsHeld {
public:
    SignalsHeld();
    ~SignalsHeld();
    SignalsHeld(const SignalsHeld&) = delete;
    SignalsHeld& operator=(const SignalsHeld&) = delete;

private:
    sigset_t before_{};
};

} // namespace ra::os
