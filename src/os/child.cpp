#include "os/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

extern char** environ; // NOLINT(readability-redundant-declaration): macOS does not declare it.

namespace ra::os {
namespace {

std::array<int, 2> make_pipe() {
    std::array<int, 2> ends{};
    const Leftovers no_spawn; // No other thread may start a child before the flags are set.
    if (pipe(ends.data()) != 0) {
        throw Error("--exec", "make a pipe", errno);
    }
    for (const int end : ends) {
        fcntl(end, F_SETFD, FD_CLOEXEC);
    }
    return ends;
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

Child::Child(const std::vector<std::string>& command, bool pipes_errors) {
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL)); // If it is ignored, no status can be had.
    // A whole command line in one word may hold a key, so only what comes before a space is shown.
    const std::string name = command.front().substr(0, command.front().find_first_of(" \t\n="));
    const auto [from_us, to_child] = make_pipe();
    input_reader_ = {from_us, name};
    input = {to_child, name};
    const auto [from_child, to_us] = make_pipe();
    output = {from_child, name};
    const Descriptor output_writer(to_us, name);
    const auto [complaints, to_screen] = pipes_errors ? make_pipe() : std::array{-1, STDERR_FILENO};
    errors = {complaints, name};
    const Descriptor errors_writer(to_screen, name);
    fcntl(to_child, F_SETFL, O_NONBLOCK);
    output.grow_pipe();

    const Leftovers leftovers;
    if (const int error = spawn(command, from_us, to_us, to_screen, pid_); error != 0) {
        const char* const hint = " (--exec takes separate words, and runs no shell)";
        throw FatalError(
            Error(name, fmt::format("start{}", name == command.front() ? "" : hint), error).what());
    }
    leftovers.children.insert(pid_);
}

std::size_t Child::feed(std::string_view bytes) const {
    return static_cast<std::size_t>(
        std::max<ssize_t>(write(input.number(), bytes.data(), bytes.size()), 0));
}

bool Child::left_input_unread() const {
    int unread = 0;
    return ioctl(input_reader_.number(), FIONREAD, &unread) == 0 && unread > 0;
}

std::pair<bool, int> Child::reap() {
    const bool obeyed = end_process_group(pid_);
    Leftovers().children.erase(pid_);
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return {obeyed, status};
}

std::string Child::end() {
    if (pid_ == 0) {
        return "";
    }
    const bool by_itself = has_exited();
    const auto [obeyed, status] = reap();
    const std::string& name = input_reader_.name();
    if (!by_itself) {
        return obeyed ? "" : name + " ignored SIGTERM and was killed";
    }
    if (WIFSIGNALED(status)) {
        return fmt::format("{} was ended by signal {}", name, WTERMSIG(status));
    }
    return WEXITSTATUS(status) != 0
               ? fmt::format("{} exited with status {}", name, WEXITSTATUS(status))
               : "";
}

} // namespace ra::os
