#pragma once

// Jobs that run side by side, but whose effects come in order, as if they had run one by one.

#include <cstddef>
#include <functional>
#include <vector>

namespace ra::os {

class JobQueue;

// One job's place in the order. Its turn comes when all jobs before it are over.
class Turn {
public:
    Turn(JobQueue& queue, std::size_t number, std::size_t worker)
        : job(number), thread(worker), queue_(queue) {}

    bool has_come();
    void wait();
    // Does this now if the turn has come, and else when it does.
    void then(std::function<void()> effect);

    const std::size_t job;
    const std::size_t thread; // This counts from 0, so that each thread can keep its own tools.

private:
    friend class JobQueue;

    JobQueue& queue_;
    std::vector<std::function<void()>> effects_;
};

// Runs `count` jobs on up to `threads` threads, of which the caller is one. No job starts more than
// `lead` places ahead of its turn. An exception ends the run at its job's turn, and is thrown here.
void run_jobs(std::size_t count, std::size_t threads, std::size_t lead,
              const std::function<void(Turn&)>& job);

// How many cores this process may use.
std::size_t usable_cores();

} // namespace ra::os
