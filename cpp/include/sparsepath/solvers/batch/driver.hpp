// Runs any solver over many signals. They are read a block at a time, so memory does not grow with
// their number, and blocks are shared among the threads.
#pragma once

#include "sparsepath/solvers/batch/block_coder.hpp"

namespace sparsepath {

namespace detail {

struct alignas(64) BatchWorker {
  SignalBlock read(const Signals& signals, Index first, Index count) {
    const Index n = signals.rows;
    SignalBlock block{first, values.matrix(n, count), mask.matrix(n, signals.mask ? count : 0)};
    signals.values(0, first, block.values);
    if (!signals.mask) return block;
    signals.mask(0, first, block.mask);
    for (Index i = 0; i < n * count; ++i) {
      const bool observed = block.mask.data()[i] != 0;
      block.mask.data()[i] = observed ? 1 : 0;
      block.values.data()[i] = observed ? block.values.data()[i] : 0;
    }
    return block;
  }

  std::unique_ptr<BlockCoder> coder;
  Scratch values, mask;
  Fit fit;
  Work work;
};

}  // namespace detail

// make_coder(runtime) gives a thread its BlockCoder, and solve_alone(block, k, runtime) the Fit of
// a signal that the coder declines.
template <class T, class MakeCoder, class SolveAlone>
Codes<T> code_batch(const Design& design, const Signals& signals, const BatchPlan& plan,
                    Runtime& runtime, const MakeCoder& make_coder, const SolveAlone& solve_alone,
                    bool with_gaps = false) {
  require(signals.rows == design.rows(), "Y needs one row for each row of X");
  CodeCollector<T> collector(signals.count, plan.block, design.parts(), with_gaps);
  if (signals.count == 0) return collector.finish(runtime);
  const bool shared = plan.shares_blocks;
  std::vector<detail::BatchWorker> workers(shared && collector.blocks() > 1 ? runtime.threads()
                                                                            : 1);
  workers[0].coder = make_coder(runtime);  // builds the design's caches, on all threads
  const bool slow_signals = design.rows() * design.cols() >= 65536;

  runtime.for_each(collector.blocks(), shared ? plan.cost : 0, [&](Index task, int number) {
    Runtime inner(runtime, number, shared ? 1 : runtime.threads());
    detail::BatchWorker& worker = workers[number];
    if (!worker.coder) worker.coder = make_coder(inner);
    const Index first = task * plan.block, count = std::min(plan.block, signals.count - first);
    const SignalBlock block = worker.read(signals, first, count);
    worker.coder->load(block, inner);
    for (Index k = 0; k < count; ++k) {
      if (slow_signals) inner.poll();
      const bool coded = worker.coder->write(k, worker.fit);
      if (!coded) worker.fit = solve_alone(block, k, inner);
      inner.work.routes.add(coded ? plan.route : Route::kAlone);
      collector.add(first + k, worker.fit);
    }
    worker.work.add(inner.work);
    runtime.add_done(count);
  });
  for (const detail::BatchWorker& worker : workers) runtime.work.add(worker.work);
  return collector.finish(runtime);
}

}  // namespace sparsepath
