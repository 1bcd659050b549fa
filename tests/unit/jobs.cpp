#include "os/jobs.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <numeric>
#include <stdexcept>

namespace ra::test {

TEST_CASE("effects come in the order of the jobs, however many threads there are") {
    for (const std::size_t threads : {1U, 2U, 7U}) {
        std::vector<std::size_t> effects;
        std::atomic<std::size_t> over = 0;
        std::atomic<bool> too_early = false;
        os::run_jobs(500, threads, 8, [&](os::Turn& turn) {
            too_early = too_early || turn.job >= over + 8;
            turn.then([&, job = turn.job] { effects.push_back(2 * job); });
            if (turn.job % 5 == 0) {
                turn.wait();
            }
            turn.then([&, job = turn.job] {
                effects.push_back(2 * job + 1);
                ++over;
            });
        });
        std::vector<std::size_t> in_order(1000);
        std::iota(in_order.begin(), in_order.end(), 0);
        CHECK(effects == in_order);
        CHECK(!too_early);
    }
}

TEST_CASE("an exception ends the run after the effects of the jobs before it") {
    std::size_t effects = 0;
    const auto job = [&](os::Turn& turn) {
        if (turn.job == 20) {
            throw std::runtime_error("no space");
        }
        turn.wait();
        ++effects;
    };
    CHECK_THROWS_WITH(os::run_jobs(100, 4, 8, job), "no space");
    CHECK(effects == 20);
}

} // namespace ra::test
