#include "os/worker.hpp"

#include "os/descriptor.hpp"
#include "os/signals.hpp"

#include <pthread.h>
#include <sched.h>

namespace ra::os {

Worker::Worker(std::function<void()> job) {
    const SignalsHeld held;
    thread_ = std::thread([this, job = std::move(job)] {
        while (wait_while(State::idle) == State::busy) {
            job();
            become(State::idle);
        }
    });
#ifdef __linux__
    // Left to the scheduler, a new thread shares this core for most of a short run.
    if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) {
        CPU_CLR(static_cast<unsigned>(sched_getcpu()), &cores);
        pthread_setaffinity_np(thread_.native_handle(), sizeof cores, &cores);
    }
#endif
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

// To fall asleep and wake again can take as long as a job does, so it stays awake for that long.
Worker::State Worker::wait_while(State state) {
    for (const Duration until = now() + std::chrono::milliseconds(1);
         state_ == state && now() < until;) {
        std::this_thread::yield();
    }
    state_.wait(state);
    return state_;
}

} // namespace ra::os
