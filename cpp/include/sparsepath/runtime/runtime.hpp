// What one call runs with: its threads, its interrupt and progress callback, its work counters.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "sparsepath/runtime/team.hpp"
#include "sparsepath/runtime/work.hpp"

namespace sparsepath {

// The cores this process may run on, capped by its CPU quota and by OMP_NUM_THREADS.
int usable_cores();

class Runtime {
 public:
  // Called on the caller's thread about 20 times a second, with the steps done. Throw to cancel.
  using Monitor = std::function<void(Index done)>;
  static constexpr int kMostThreads = 256;

  explicit Runtime(int threads = usable_cores(), Monitor monitor = {})
      : threads_(std::min(threads, kMostThreads)), monitor_(std::move(monitor)) {
    require(threads >= 1, "threads must be at least 1");
  }

  // A runtime for use inside one of `parent`'s tasks. It is cancelled with its parent.
  Runtime(Runtime& parent, int worker, int threads = 1)
      : forced_routes(parent.forced_routes), threads_(threads), parent_(&parent), worker_(worker) {}

  int threads() const { return threads_; }

  // Calls body(task, worker) for each task. `cost` is the number of entries that all tasks read.
  // Callers cut work without regard to the thread count, so that it never changes a result.
  template <class Body>
  void for_each(Index tasks, double cost, const Body& body) {
    const bool timed = cost >= kCostPerPoll;
    const auto polled = [&](Index task, int worker) {
      if (worker == 0 && timed) poll();
      body(task, worker);
    };
    const Job job(&polled);
    if (threads_ > 1 && tasks > 1 && cost >= kCostWorthSharing) {
      shareable_cost_ += cost;
      // Small jobs gain little each, so it takes more of them to repay the threads.
      if (!team_ && cost + shareable_cost_ / 8 >= kCostWorthThreads)
        team_ = std::make_unique<Team>(threads_);
      if (team_) return team_->run(tasks, job, [&] { poll(); });
    }
    for (Index task = 0; task < tasks; ++task) job(task, 0);
  }

  void poll() {
    if (parent_ != nullptr) return parent_->poll_from(worker_);
    if (!monitor_) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_poll_) return;
    next_poll_ = now + kPollInterval;
    monitor_(done());
  }

  void set_done(Index steps) { done_.store(steps, std::memory_order_relaxed); }
  void add_done(Index steps) { done_.fetch_add(steps, std::memory_order_relaxed); }
  Index done() const { return done_.load(std::memory_order_relaxed); }

  Work work;
  // For tests: take these routes wherever they apply, whatever they cost, and no others.
  std::optional<Routes> forced_routes;

 private:
  static constexpr double kCostWorthSharing = 4e4;    // a few microseconds
  static constexpr double kCostWorthThreads = 1.5e6;  // several times the cost of starting one
  static constexpr double kCostPerPoll = 1e6;
  static constexpr std::chrono::milliseconds kPollInterval{50};

  void poll_from(int worker) {
    if (team_ && team_->failed()) throw std::runtime_error("cancelled");
    if (worker == 0) poll();
  }

  int threads_;
  Monitor monitor_;
  Runtime* parent_ = nullptr;
  int worker_ = 0;
  std::unique_ptr<Team> team_;
  double shareable_cost_ = 0;
  std::atomic<Index> done_{0};
  std::chrono::steady_clock::time_point next_poll_ =
      monitor_ ? std::chrono::steady_clock::now() + kPollInterval
               : std::chrono::steady_clock::time_point();
};

}  // namespace sparsepath
