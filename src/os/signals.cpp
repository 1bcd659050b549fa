#include "os/signals.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string_view>

// All of this may run in a signal handler, so it makes only calls that are safe there.

namespace ra::os {
namespace {

constexpr int grace_ms = 1000;
constexpr int step_ms = 2;

} // namespace

void handle_signals() {
    struct sigaction action {};
    action.sa_handler = die_of;
    sigfillset(&action.sa_mask);
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
        struct sigaction before {};
        if (sigaction(number, nullptr, &before) == 0 &&
            before.sa_handler != SIG_IGN) { // as by nohup
            sigaction(number, &action, nullptr);
        }
    }
    // These two become errors of the write that caused them.
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, nullptr);
    sigaction(SIGXFSZ, &action, nullptr);
}

void die_of(int signal) {
    if (const char* const path = leftovers.temporary_file.exchange(nullptr)) {
        unlink(path);
    }
    if (leftovers.status_line.exchange(false)) {
        constexpr std::string_view clear = "\x1b[0m\r\x1b[K";
        [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, clear.data(), clear.size());
    }
    if (const pid_t child = leftovers.child.load(); child != 0) {
        end_process_group(child);
    }
    struct sigaction action {};
    action.sa_handler = SIG_DFL;
    sigaction(signal, &action, nullptr);
    sigset_t only{};
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    static_cast<void>(raise(signal));
    _exit(128 + signal);
}

// The child is not reaped, so its id still names its group and no other.
bool has_exited(pid_t child) {
    siginfo_t info{};
    return waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

Ending end_process_group(pid_t child) {
    const SignalsHeld held;
    kill(-child, SIGTERM);
    for (int waited = 0; waited < grace_ms && !has_exited(child); waited += step_ms) {
        poll(nullptr, 0, step_ms);
    }
    Ending ending{.ignored_sigterm = !has_exited(child)};
    kill(-child, SIGKILL);
    waitpid(child, &ending.status, 0);
    leftovers.child = 0;
    return ending;
}

SignalsHeld::SignalsHeld() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
}

SignalsHeld::~SignalsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

} // namespace ra::os
