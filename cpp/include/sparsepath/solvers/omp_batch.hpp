// OMP for many signals against one design. Each signal gets the answer that omp() gives it alone,
// up to rounding in T. Signals are read a block at a time, so memory does not grow with their
// number.
#pragma once

#include "sparsepath/solvers/batch/gram_coder.hpp"
#include "sparsepath/solvers/batch/lockstep_coder.hpp"
#include "sparsepath/solvers/batch/masked_coder.hpp"

namespace sparsepath {

namespace detail {

template <class T>
std::unique_ptr<BlockCoder> make_coder(const BatchPlan& plan, const BatchRequest& batch,
                                       Runtime& runtime) {
  if (plan.route == Route::kBatchGram && plan.needs_double)
    return std::make_unique<GramCoder<double>>(batch, runtime);
  if (plan.route == Route::kBatchGram) return std::make_unique<GramCoder<T>>(batch, runtime);
  if (plan.route == Route::kMasked) return std::make_unique<MaskedCoder<T>>(batch, runtime);
  if (plan.route == Route::kLockstep) return std::make_unique<LockstepCoder>(batch);
  return std::make_unique<BlockCoder>();
}

struct alignas(64) BatchWorker {
  SignalBlock read(const BatchRequest& batch, Index first, Index count) {
    const Index n = batch.design.rows();
    SignalBlock block{first, values.matrix(n, count),
                      mask.matrix(n, batch.signals.mask ? count : 0)};
    batch.signals.values(0, first, block.values);
    if (!batch.signals.mask) return block;
    batch.signals.mask(0, first, block.mask);
    for (Index i = 0; i < n * count; ++i) {
      const bool observed = block.mask.data()[i] != 0;
      block.mask.data()[i] = observed ? 1 : 0;
      block.values.data()[i] = observed ? block.values.data()[i] : 0;
    }
    return block;
  }

  void solve_alone(const BatchRequest& batch, const SignalBlock& block, Index k, Runtime& runtime) {
    std::optional<Design> observed;
    if (batch.signals.mask)
      observed.emplace(batch.design.matrix(), batch.observing(block.mask.col(k)), runtime);
    fit = omp(observed ? *observed : batch.design, block.values.col(k),
              batch.limits.of(block.first + k), runtime, batch.model, batch.rule);
    runtime.work.routes.add(fit.work.routes);
  }

  std::unique_ptr<BlockCoder> coder;
  Scratch values, mask;
  Fit fit;
  Work work;
};

}  // namespace detail

template <class T>
Codes<T> omp_batch(const Design& design, const Signals& signals, const BatchLimits& limits,
                   Runtime& runtime, const Model& model, Rule rule) {
  require(signals.rows == design.rows(), "Y needs one row for each row of X");
  require(model.loss == Loss::kSquared && model.offset.size() == 0,
          "a batch needs squared loss and no offset");
  require(!signals.mask || design.parts() == 1, "a mask needs a real X");
  require(!(model.positive && rule == Rule::kOls), "the ols rule does not combine with positive");
  if (signals.count == 0) return CodeCollector<T>(0, 1, design.parts()).finish(runtime);
  const BatchRequest batch{design, signals, limits, model, rule};
  const BatchPlan plan =
      Plan(design, runtime)
          .batch(signals.count, static_cast<bool>(signals.mask), limits, model, rule);
  CodeCollector<T> collector(signals.count, plan.block, design.parts());
  const bool shared = plan.shares_blocks;
  std::vector<detail::BatchWorker> workers(shared && collector.blocks() > 1 ? runtime.threads()
                                                                            : 1);
  workers[0].coder =
      detail::make_coder<T>(plan, batch, runtime);  // builds the design's caches, on all threads
  const bool slow_signals = design.rows() * design.cols() >= 65536;

  runtime.for_each(collector.blocks(), shared ? plan.cost : 0, [&](Index task, int number) {
    Runtime inner(runtime, number, shared ? 1 : runtime.threads());
    detail::BatchWorker& worker = workers[number];
    if (!worker.coder) worker.coder = detail::make_coder<T>(plan, batch, inner);
    const Index first = task * plan.block, count = std::min(plan.block, signals.count - first);
    const SignalBlock block = worker.read(batch, first, count);
    worker.coder->load(block, inner);
    for (Index k = 0; k < count; ++k) {
      if (slow_signals) inner.poll();
      const bool coded = worker.coder->write(k, worker.fit);
      if (!coded) worker.solve_alone(batch, block, k, inner);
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
