#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

namespace ra::os {

// A thread that does one job each time it is told to. It gets no signals.
class Worker {
public:
    // The job throws nothing. The constructor throws std::system_error if there can be no thread.
    explicit Worker(std::function<void()> job);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    void start() { become(State::busy); }
    void wait() { wait_while(State::busy); }

private:
    enum class State : std::uint8_t { idle, busy, dismissed };

    void become(State state);
    State wait_while(State state);

    std::atomic<State> state_ = State::idle;
    std::thread thread_;
};

} // namespace ra::os
