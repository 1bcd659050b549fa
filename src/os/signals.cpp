#include "os/signals.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <mutex>
#include <string_view>

namespace ra::os {
namespace {

constexpr int grace_ms = 1000;
constexpr int step_ms = 2;

// A signal handler can take this lock, because whoever holds it has signals blocked.
std::mutex leftovers_lock;
std::set<std::string> all_temporary_files;
std::set<pid_t> all_children;

std::array<int, 2> stop_pipe;

void clear(const Leftovers& leftovers) {
    for (const std::string& path : leftovers.temporary_files) {
        unlink(path.c_str());
    }
    if (status_line_shown) {
        constexpr std::string_view erase = "\x1b[0m\r\x1b[K";
        [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, erase.data(), erase.size());
    }
    for (const pid_t child : leftovers.children) {
        end_process_group(child);
    }
}

} // namespace

Leftovers::Leftovers() : temporary_files(all_temporary_files), children(all_children) {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
    leftovers_lock.lock();
}

Leftovers::~Leftovers() {
    leftovers_lock.unlock();
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

void handle_signals() {
    struct sigaction action {};
    action.sa_handler = die_of;
    sigfillset(&action.sa_mask);
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
        // A signal that is ignored, as under nohup, stays so.
        if (struct sigaction before{};
            sigaction(number, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(number, &action, nullptr);
        }
    }
    // These two become errors of the write that caused them.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

const Descriptor& report_stop_signals() {
    if (pipe(stop_pipe.data()) != 0) {
        throw Error("--listen", "make a pipe", errno);
    }
    struct sigaction action {};
    action.sa_flags = SA_RESTART;
    action.sa_handler = [](int /*signal*/) {
        [[maybe_unused]] const ssize_t ignored = write(stop_pipe[1], "", 1);
    };
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    static const Descriptor reader(stop_pipe[0], "signals");
    return reader;
}

void exit_at_once(int status) {
    const Leftovers leftovers;
    clear(leftovers);
    _exit(status);
}

void die_of(int signal) {
    const Leftovers leftovers;
    clear(leftovers);
    static_cast<void>(std::signal(signal, SIG_DFL));
    sigset_t only{};
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    static_cast<void>(raise(signal));
    _exit(128 + signal);
}

bool has_exited(pid_t child) {
    siginfo_t info{};
    return waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

bool end_process_group(pid_t child) {
    kill(-child, SIGTERM);
    for (int waited = 0; waited < grace_ms && !has_exited(child); waited += step_ms) {
        poll(nullptr, 0, step_ms);
    }
    const bool obeyed = has_exited(child);
    kill(-child, SIGKILL);
    return obeyed;
}

} // namespace ra::os
