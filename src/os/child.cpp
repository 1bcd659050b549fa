#include "os/child.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace ra::os {
namespace {

std::array<int, 2> make_pipe(int flags) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | flags) != 0) {
        throw Error("--exec", "make a pipe", errno);
    }
    return ends;
}

std::atomic<int> notice_writer = -1;

void on_child_signal(int /*signal*/) {
    const int saved = errno;
    [[maybe_unused]] const ssize_t ignored = write(notice_writer, "x", 1);
    errno = saved;
}

int spawn(const std::vector<std::string>& command, int input, int output, int errors, pid_t& pid) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (const std::string& word : command) {
        arguments.push_back(const_cast<char*>(word.c_str()));
    }
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int error =
        posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

} // namespace

int Child::exit_notice() {
    static const int reader = [] {
        const std::array<int, 2> ends = make_pipe(O_NONBLOCK);
        notice_writer = ends[1];
        struct sigaction action {};
        action.sa_handler = on_child_signal;
        action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
        sigaction(SIGCHLD, &action, nullptr);
        return ends[0];
    }();
    return reader;
}

Child::Child(const std::vector<std::string>& command, bool pipes_errors) {
    exit_notice();
    // A whole command line in one word may hold a key, so only what comes before a space is shown.
    const std::string name = command.front().substr(0, command.front().find_first_of(" \t\n="));
    const auto [from_us, to_child] = make_pipe(0);
    input_reader_ = {from_us, name};
    input = {to_child, name};
    const auto [from_child, to_us] = make_pipe(0);
    output = {from_child, name};
    const Descriptor output_writer(to_us, name);
    const auto [complaints, to_screen] =
        pipes_errors ? make_pipe(0) : std::array{-1, STDERR_FILENO};
    errors = {complaints, name};
    const Descriptor errors_writer(to_screen, name);
    fcntl(to_child, F_SETFL, O_NONBLOCK);

    const SignalsHeld held;
    if (const int error = spawn(command, from_us, to_us, to_screen, pid_); error != 0) {
        throw StartError(name,
                         name == command.front()
                             ? "start"
                             : "start (--exec takes separate words, and runs no shell)",
                         error);
    }
    leftovers.child = pid_;
}

Child::~Child() {
    if (pid_ != 0) {
        end();
    }
}

std::size_t Child::feed(std::string_view bytes) const {
    return static_cast<std::size_t>(
        std::max<ssize_t>(write(input.number(), bytes.data(), bytes.size()), 0));
}

bool Child::left_input_unread() const {
    int unread = 0;
    return ioctl(input_reader_.number(), FIONREAD, &unread) == 0 && unread > 0;
}

bool Child::has_exited() const {
    for (char notice = 0; read(exit_notice(), &notice, 1) > 0;) {
    }
    return os::has_exited(pid_);
}

Ending Child::end() { return end_process_group(std::exchange(pid_, 0)); }

} // namespace ra::os
