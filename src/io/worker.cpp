#include "io/worker.hpp"

#include "io/descriptor.hpp"
#include "io/signals.hpp"

namespace ra::io {

Worker::Worker(std::function<void()> job) {
    const SignalsHeld held;
    thread_ = std::thread([this, job = std::move(job)] {
        while (wait_while(State::idle) == State::busy) {
            job();
            become(State::idle);
        }
    });
}

Worker::~Worker() {
    wait();
    become(State::dismissed);
    thread_.join();
}

void Worker::become(State state) {
    state_ = state;
    state_.notify_one();
}

// A thread that sleeps between short jobs is woken on its waker's core, and the two then take
// turns. So it stays awake for about as long as a job takes.
Worker::State Worker::wait_while(State state) {
    for (const Duration until = now() + std::chrono::milliseconds(1);
         state_ == state && now() < until;) {
        std::this_thread::yield();
    }
    state_.wait(state);
    return state_;
}

} // namespace ra::io
