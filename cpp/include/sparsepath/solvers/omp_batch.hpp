// OMP for many signals against one design. Each signal gets the answer that omp() gives it alone,
// up to rounding in T. Signals are read a block at a time, so memory does not grow with their
// number.
#pragma once

#include "sparsepath/solvers/batch/gram_coder.hpp"
#include "sparsepath/solvers/batch/lockstep_coder.hpp"
#include "sparsepath/solvers/batch/masked_coder.hpp"

namespace sparsepath {

namespace detail {

// How a batch is coded. The choice depends on shapes alone, never on threads or on earlier calls.
template <class T>
class BatchPlan {
 public:
  explicit BatchPlan(const BatchRequest& batch) : batch_(batch) {
    const Design& design = batch.design;
    const Index n = design.rows(), p = design.cols(), m = batch.signals.count;
    const Index steps = batch.limits.typical_steps(std::min(n, p));
    const bool dense = design.matrix().traits().storage == Storage::kDense;
    const bool packed = Dictionary<T>::applies(design) && batch.model.groups.empty();
    // The Gram matrix costs about as much as p / 3 steps of the direct solver.
    const bool gram_pays = m * steps >= p / 3 || (design.options().reused && p <= 2048);
    cost = static_cast<double>(m * steps) * static_cast<double>(n * p);
    if (batch.signals.mask) {
      if (packed && m >= 8) method_ = kMasked, block = 8;
    } else if (packed && gram_pays && p <= PaddedGram<T>::kMostColumns) {
      method_ = kGram, block = std::clamp<Index>(65536 / (n + p), 8, 48);  // stays in cache
      cost = static_cast<double>(m * p) * static_cast<double>(n + steps * (steps + 40)) / 4;
    } else if (dense && batch.rule == Rule::kOmp && m >= 4) {
      method_ = kLockstep, block = std::clamp<Index>((Index{1} << 21) / (n + p), 1, 24);
    }
  }

  std::unique_ptr<BlockCoder> make_coder(Runtime& runtime) const {
    // The error of long sums in float would leave too many choices in doubt.
    if (method_ == kGram && batch_.design.rows() > 1024)
      return std::make_unique<GramCoder<double>>(batch_, runtime);
    if (method_ == kGram) return std::make_unique<GramCoder<T>>(batch_, runtime);
    if (method_ == kMasked) return std::make_unique<MaskedCoder<T>>(batch_, runtime);
    if (method_ == kLockstep) return std::make_unique<LockstepCoder>(batch_);
    return std::make_unique<BlockCoder>();
  }

  // Threads take whole blocks where there are enough of them, and otherwise share each sweep.
  bool shares_blocks(Index blocks, int threads) const {
    if (batch_.design.matrix().traits().storage == Storage::kImplicit) return false;
    return method_ == kGram || method_ == kMasked || blocks >= Index{4} * threads;
  }

  Index block = 1;  // signals
  double cost;

 private:
  enum Method : std::uint8_t { kAlone, kGram, kMasked, kLockstep };
  const BatchRequest& batch_;
  Method method_ = kAlone;
};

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
  }

  std::unique_ptr<BlockCoder> coder;
  Scratch values, mask;
  Fit fit;
};

}  // namespace detail

template <class T>
Codes<T> omp_batch(const Design& design, const Signals& signals, const BatchLimits& limits,
                   Runtime& runtime, const Model& model, Rule rule) {
  require(signals.rows == design.rows(), "Y needs one row for each row of X");
  require(model.loss == Loss::kSquared, "a batch needs squared loss");
  require(!signals.mask || design.parts() == 1, "a mask needs a real X");
  require(!(model.positive && rule == Rule::kOls), "the ols rule does not combine with positive");
  if (signals.count == 0) return CodeCollector<T>(0, 1, design.parts()).finish(runtime);
  const BatchRequest batch{design, signals, limits, model, rule};
  const detail::BatchPlan<T> plan(batch);
  CodeCollector<T> collector(signals.count, plan.block, design.parts());
  const bool shared = plan.shares_blocks(collector.blocks(), runtime.threads());
  std::vector<detail::BatchWorker> workers(shared && collector.blocks() > 1 ? runtime.threads()
                                                                            : 1);
  workers[0].coder = plan.make_coder(runtime);  // builds the design's caches, on all threads
  const bool slow_signals = design.rows() * design.cols() >= 65536;

  runtime.for_each(collector.blocks(), shared ? plan.cost : 0, [&](Index task, int number) {
    Runtime inner(runtime, number, shared ? 1 : runtime.threads());
    detail::BatchWorker& worker = workers[number];
    if (!worker.coder) worker.coder = plan.make_coder(inner);
    const Index first = task * plan.block, count = std::min(plan.block, signals.count - first);
    const SignalBlock block = worker.read(batch, first, count);
    worker.coder->load(block, inner);
    for (Index k = 0; k < count; ++k) {
      if (slow_signals) inner.poll();
      if (!worker.coder->write(k, worker.fit)) worker.solve_alone(batch, block, k, inner);
      collector.add(first + k, worker.fit);
    }
    runtime.add_done(count);
  });
  return collector.finish(runtime);
}

}  // namespace sparsepath
