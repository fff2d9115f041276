// Worker threads that live for one call. There is no global pool, so a forked child is safe.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

// A borrowed callable, body(task, worker).
class Job {
 public:
  Job() = default;
  template <class Body>
  explicit Job(const Body* body)
      : body_(body), call_([](const void* erased, Index task, int worker) {
          (*static_cast<const Body*>(erased))(task, worker);
        }) {}
  void operator()(Index task, int worker) const { call_(body_, task, worker); }

 private:
  const void* body_ = nullptr;
  void (*call_)(const void*, Index, int) = nullptr;
};

// Each worker starts on its own contiguous share of the tasks, which keeps the same data in the
// same cache from job to job, and then takes what is left of the others'. So the caller, who is
// worker 0, never waits for a thread that has not started.
class Team {
 public:
  explicit Team(int size) : shares_(size) {
    threads_.reserve(size);
    try {
      for (int worker = 1; worker < size; ++worker)
        threads_.emplace_back([this, worker] { serve(worker); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The shares of threads that the system refused are taken by the others.
    }
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() {
    closing_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  // Runs every task, calling `idle` while it waits for the last ones. Rethrows the first failure.
  template <class Idle>
  void run(Index tasks, Job job, const Idle& idle) {
    job_ = job;
    failed_ = false;
    const Index size = length(shares_);
    for (Index worker = 0; worker < size; ++worker) {
      shares_[worker].next.store(tasks * worker / size, std::memory_order_relaxed);
      shares_[worker].end = tasks * (worker + 1) / size;
    }
    open_ = true;
    announce();
    work(0);
    open_ = false;
    for (int spins = 1; inside_ > 0; ++spins) {
      if (spins % kSpinsPerYield != 0) continue;
      spins = 0;
      if (!failed_) guarded(idle);
      std::this_thread::yield();
    }
    if (failed_) std::rethrow_exception(failure_);
  }

  bool failed() const { return failed_.load(std::memory_order_relaxed); }

 private:
  static constexpr int kSpinsPerYield = 4096;
  static constexpr std::chrono::microseconds kPatience{300};

  struct alignas(64) Share {
    std::atomic<Index> next{0};
    Index end = 0;
  };

  void announce() {
    ++generation_;
    if (sleepers_ == 0) return;
    const std::lock_guard<std::mutex> lock(mutex_);
    wake_.notify_all();
  }

  template <class Action>
  void guarded(const Action& action) {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void work(int worker) {
    guarded([&] {
      for (Index offset = 0; offset < length(shares_); ++offset) {
        Share& share = shares_[(worker + offset) % length(shares_)];
        while (!failed() && share.next.load(std::memory_order_relaxed) < share.end) {
          const Index task = share.next++;
          if (task < share.end) job_(task, worker);
        }
      }
    });
  }

  // Jobs follow each other within microseconds, so spin for a moment before sleeping.
  void await_generation_after(std::uint64_t seen) {
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    for (int spins = 1; generation_ == seen; ++spins) {
      if (spins % kSpinsPerYield != 0) continue;
      std::this_thread::yield();
      if (std::chrono::steady_clock::now() < deadline) continue;
      std::unique_lock<std::mutex> lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, [&] { return generation_ != seen; });
      --sleepers_;
    }
  }

  void serve(int worker) {
    // A thread's exception state is allocated on first use, which must not be when memory is out.
    const volatile int touched = std::uncaught_exceptions();
    static_cast<void>(touched);
    for (std::uint64_t seen = 0;;) {
      await_generation_after(seen);
      seen = generation_;
      if (closing_) return;
      ++inside_;
      if (open_) work(worker);
      --inside_;
    }
  }

  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  Job job_;
  std::exception_ptr failure_;
  std::atomic<std::uint64_t> generation_{0};
  std::atomic<int> inside_{0}, sleepers_{0};
  std::atomic<bool> open_{false}, closing_{false}, failed_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
};

}  // namespace sparsepath
