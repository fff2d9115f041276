// OMP for many signals against one design. Each signal gets the answer that omp() gives it alone,
// up to rounding in T.
#pragma once

#include "sparsepath/solvers/batch/driver.hpp"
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

}  // namespace detail

template <class T>
Codes<T> omp_batch(const Design& design, const Signals& signals, const BatchLimits& limits,
                   Runtime& runtime, const Model& model, Rule rule) {
  require(model.loss == Loss::kSquared && model.offset.size() == 0,
          "a batch needs squared loss and no offset");
  require(!signals.mask || design.parts() == 1, "a mask needs a real X");
  require(!(model.positive && rule == Rule::kOls), "the ols rule does not combine with positive");
  if (signals.count == 0) return CodeCollector<T>(0, 1, design.parts()).finish(runtime);
  const BatchRequest batch{design, signals, limits, model, rule};
  const BatchPlan plan =
      Plan(design, runtime)
          .batch(signals.count, static_cast<bool>(signals.mask), limits, model, rule);
  const auto make_coder = [&](Runtime& own) { return detail::make_coder<T>(plan, batch, own); };
  const auto solve_alone = [&](const SignalBlock& block, Index k, Runtime& own) {
    std::optional<Design> observed;
    if (signals.mask) observed.emplace(design.matrix(), batch.observing(block.mask.col(k)), own);
    return omp(observed ? *observed : design, block.values.col(k), limits.of(block.first + k), own,
               model, rule);
  };
  return code_batch<T>(design, signals, plan, runtime, make_coder, solve_alone);
}

}  // namespace sparsepath
