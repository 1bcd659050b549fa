#include "os/jobs.hpp"

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

namespace ra::os {

class JobQueue {
public:
    JobQueue(std::size_t count, std::size_t lead, const std::function<void(Turn&)>& job)
        : count_(count), job_(job), finished_(lead) {}

    void work(std::size_t thread) {
        std::unique_lock lock(mutex_);
        while (true) {
            moved_.wait(lock, [&] {
                return next_ < turn + finished_.size() || next_ == count_ || failure;
            });
            if (next_ == count_ || failure) {
                return;
            }
            Turn own(*this, next_++, thread);
            lock.unlock();
            std::exception_ptr error;
            try {
                job_(own);
            } catch (...) {
                error = std::current_exception();
            }
            lock.lock();
            slot_of(own.job) = Finished{std::move(own.effects_), error};
            if (own.job == turn) {
                take_effects(lock);
            }
        }
    }

    void wait_for(std::size_t job) {
        std::unique_lock lock(mutex_);
        moved_.wait(lock, [&] { return turn == job || failure; });
        if (failure) {
            std::rethrow_exception(failure);
        }
    }

    std::atomic<std::size_t> turn = 0;
    std::exception_ptr failure;

private:
    struct Finished {
        std::vector<std::function<void()>> effects;
        std::exception_ptr error;
    };

    std::optional<Finished>& slot_of(std::size_t job) { return finished_[job % finished_.size()]; }

    // The thread whose job has the turn also acts for the later ones that have finished.
    void take_effects(std::unique_lock<std::mutex>& lock) {
        while (const auto job = std::exchange(slot_of(turn), std::nullopt)) {
            lock.unlock();
            try {
                for (const auto& effect : job->effects) {
                    effect();
                }
                if (job->error) {
                    std::rethrow_exception(job->error);
                }
                lock.lock();
                ++turn;
            } catch (...) {
                lock.lock();
                failure = std::current_exception();
            }
        }
        // A thread that was woken for each free place would, on a shared core, do one job at a
        // time.
        moved_.notify_all();
    }

    std::size_t count_;
    const std::function<void(Turn&)>& job_;
    std::mutex mutex_;
    std::condition_variable moved_;
    std::size_t next_ = 0;
    // The slots are made at the start, so that the queue still works when memory has run out.
    std::vector<std::optional<Finished>> finished_;
};

bool Turn::has_come() {
    if (queue_.turn != job) {
        return false;
    }
    for (const auto& effect : std::exchange(effects_, {})) {
        effect();
    }
    return true;
}

void Turn::wait() {
    while (!has_come()) {
        queue_.wait_for(job);
    }
}

void Turn::then(std::function<void()> effect) {
    has_come() ? effect() : effects_.push_back(std::move(effect));
}

void run_jobs(std::size_t count, std::size_t threads, std::size_t lead,
              const std::function<void(Turn&)>& job) {
    JobQueue queue(count, lead, job);
    std::vector<std::thread> others;
    try {
        while (others.size() + 1 < std::min(threads, count)) {
            others.emplace_back(&JobQueue::work, &queue, others.size() + 1);
        }
    } catch (const std::exception&) {
        // The threads that could be started do the work.
    }
    queue.work(0);
    for (std::thread& thread : others) {
        thread.join();
    }
    if (queue.failure) {
        std::rethrow_exception(queue.failure);
    }
}

std::size_t usable_cores() {
#ifdef __linux__
    if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) {
        return static_cast<std::size_t>(CPU_COUNT(&cores));
    }
#endif
    return std::max(1U, std::thread::hardware_concurrency());
}

} // namespace ra::os
