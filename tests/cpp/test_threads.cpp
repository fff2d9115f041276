#include <numeric>

#include "support.hpp"

namespace sparsepath::testing {

constexpr double kCostly = 1e9;  // enough for a runtime to start its team

// Blocks until `count` tasks are inside at once, which only as many threads can achieve.
void meet(std::atomic<int>& inside, int count) {
  for (++inside; inside < count;) std::this_thread::yield();
}

TEST_CASE("every task runs once, over many jobs on one team") {
  for (const int threads : {1, 2, 5}) {
    Runtime runtime(threads);
    for (Index tasks = 0; tasks < 150; ++tasks) {
      Indices runs(tasks), by_worker(threads);
      runtime.for_each(tasks, kCostly, [&](Index task, int worker) {
        ++runs.at(task);
        ++by_worker.at(worker);
      });
      REQUIRE(runs == Indices(tasks, 1));
      REQUIRE(std::accumulate(by_worker.begin(), by_worker.end(), Index{0}) == tasks);
    }
  }
}

TEST_CASE("workers run side by side, also after falling asleep") {
  Runtime runtime(3);
  for (int job = 0; job < 3; ++job) {
    std::atomic<int> inside{0};
    Indices by_worker(3);
    runtime.for_each(3, kCostly, [&](Index /*task*/, int worker) {
      meet(inside, 3);
      ++by_worker.at(worker);
    });
    CHECK(by_worker == Indices(3, 1));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST_CASE("a worker's exception reaches the caller, and the team goes on") {
  Runtime runtime(2);
  std::atomic<int> inside{0}, runs{0};
  const auto fail_off_the_caller = [&](Index /*task*/, int worker) {
    meet(inside, 2);
    if (worker != 0) throw std::bad_alloc();
  };
  CHECK_THROWS_AS(runtime.for_each(2, kCostly, fail_off_the_caller), std::bad_alloc);
  runtime.for_each(10, kCostly, [&](Index /*task*/, int /*worker*/) { ++runs; });
  CHECK(runs == 10);
}

TEST_CASE("a monitor that throws cancels endless tasks on every thread") {
  struct Interrupt {};
  const auto caller = std::this_thread::get_id();
  Runtime runtime(2, [&](Index /*done*/) {
    CHECK(std::this_thread::get_id() == caller);
    throw Interrupt();
  });
  const auto endless = [&](Index /*task*/, int worker) {
    for (Runtime inner(runtime, worker);;) inner.poll();
  };
  CHECK_THROWS_AS(runtime.for_each(4, kCostly, endless), Interrupt);
}

TEST_CASE("neither the thread count nor sharing a design changes a bit") {
  const RandomProblem data(300, 3000, 20, 0.5);
  Prepared alone(data, 1), shared(data, 1);
  const Limits limits = at_most_steps(40);
  const Path expected = iss_path(alone.design, alone.y, limits, alone.runtime);
  std::vector<Path> paths(3);
  std::vector<std::thread> callers;
  for (int k = 0; k < 3; ++k) {
    callers.emplace_back([&, k] {
      Runtime runtime(k + 1);
      paths[k] = iss_path(shared.design, shared.y, limits, runtime);
    });
  }
  for (std::thread& caller : callers) caller.join();
  REQUIRE(expected.t.size() == 41);
  for (const Path& path : paths) {
    CHECK(path.t == expected.t);
    CHECK(path.coef.values == expected.coef.values);
  }
}

}  // namespace sparsepath::testing
