// OMP for many signals against one design. Each signal gets the answer that omp() gives it alone,
// up to rounding in T. Signals are read a block at a time, so memory does not grow with their
// number.
#pragma once

#include <deque>

#include "sparsepath/design/converted_matrix.hpp"
#include "sparsepath/solvers/batch/gram_coder.hpp"
#include "sparsepath/solvers/omp.hpp"

namespace sparsepath {

struct Signals {
  Index rows = 0, count = 0;
  BlockReader values;  // one signal in each column
  BlockReader mask;    // optional: 0 where an entry is not observed
};

// The signals in the columns of a matrix, which must outlive them.
inline Signals signals_of(const MatrixXd& Y) {
  return {
      Y.rows(),
      Y.cols(),
      [&Y](Index row, Index col, Block out) { out = Y.block(row, col, out.rows(), out.cols()); },
      {}};
}
Signals signals_of(MatrixXd&&) = delete;

namespace detail {

// Gives fit k of a block to the caller.
using Deliver = std::function<void(Index k, const Fit& fit)>;

struct BatchRequest {
  const Design& design;
  const Signals& signals;
  const BatchLimits& limits;
  const Model& model;
  Rule rule;
};

// A mask is a weight of zero, so each signal has a design of its own on the same matrix.
inline Fit omp_masked(const BatchRequest& batch, Index signal, VectorXd y, Runtime& runtime) {
  DesignOptions options{batch.design.options().normalize, batch.design.centred(),
                        VectorXd(y.size())};
  batch.signals.mask(0, signal, options.sample_weight);
  y = (options.sample_weight.array() != 0).select(y, 0);
  options.sample_weight = (options.sample_weight.array() != 0).select(batch.design.weights(), 0);
  if (options.sample_weight.isZero(0)) options.sample_weight = batch.design.weights(), y.setZero();
  const Design observed(batch.design.matrix(), std::move(options), runtime);
  return omp(observed, y, batch.limits.of(signal), runtime, batch.model, batch.rule);
}

// Pursuits side by side, with one sweep for all their residuals.
inline void omp_in_lockstep(const BatchRequest& batch, Index first, const ConstBlock& block,
                            Runtime& runtime, const Deliver& deliver) {
  Sweeper sweeper(batch.design, runtime);
  std::deque<Problem> problems;
  std::deque<Pursuit> pursuits;
  for (Index k = 0; k < block.cols(); ++k) {
    problems.emplace_back(batch.design, block.col(k), batch.model, runtime);
    pursuits.emplace_back(problems.back(), sweeper, batch.limits.of(first + k));
  }
  MatrixXd residuals(block.rows(), block.cols());
  Scratch swept;
  for (std::vector<Pursuit*> running;; running.clear()) {
    for (Pursuit& pursuit : pursuits) {
      if (pursuit.finished()) continue;
      residuals.col(length(running)) = pursuit.fit().residual();
      running.push_back(&pursuit);
    }
    if (running.empty()) break;
    auto estimates = swept.matrix(batch.design.cols(), length(running));
    const double radius = sweeper.sweep(residuals.leftCols(length(running)), estimates);
    for (Index k = 0; k < length(running); ++k) running[k]->step(estimates.col(k), radius);
  }
  Fit fit;
  for (Index k = 0; k < block.cols(); ++k) {
    pursuits[k].write(fit);
    deliver(k, fit);
  }
}

// The Gram matrix costs about as much as p / 6 steps of the direct solver.
template <class T>
bool gram_pays(const BatchRequest& batch) {
  const Design& design = batch.design;
  if (batch.signals.mask || !batch.model.groups.empty() || !Dictionary<T>::applies(design))
    return false;
  const Index steps =
      batch.signals.count * batch.limits.typical_steps(std::min(design.rows(), design.cols()));
  return steps >= design.cols() / 3 || (design.options().reused && design.cols() <= 2048);
}

}  // namespace detail

// T is the precision of the arithmetic and of the codes.
template <class T = double>
Codes<T> omp_batch(const Design& design, const Signals& signals, const BatchLimits& limits,
                   Runtime& runtime, const Model& model = {}, Rule rule = Rule::kOmp) {
  require(signals.rows == design.rows(), "Y needs one row for each row of X");
  require(model.loss == Loss::kSquared, "a batch needs squared loss");
  require(!signals.mask || design.parts() == 1, "a mask needs a real X");
  require(!(model.positive && rule == Rule::kOls), "the ols rule does not combine with positive");
  if (signals.count == 0) return CodeCollector<T>(0, 1, design.parts()).finish(runtime);
  const detail::BatchRequest batch{design, signals, limits, model, rule};
  const Index n = design.rows(), p = design.cols();
  const Dictionary<T>* dictionary =
      detail::gram_pays<T>(batch) ? &design.cached<Dictionary<T>>(runtime) : nullptr;
  const bool dense = design.matrix().traits().storage == Storage::kDense;
  const bool lockstep =
      dictionary == nullptr && dense && !signals.mask && rule == Rule::kOmp && signals.count >= 4;
  // A block's signals and correlations stay in cache, or at least small beside X.
  const Index block = std::clamp<Index>((Index{1} << (dictionary != nullptr ? 16 : 22)) / (n + p),
                                        dictionary != nullptr ? 8 : 1,
                                        dictionary != nullptr    ? 48
                                        : lockstep               ? 24
                                        : dense && n * p < 65536 ? 16
                                                                 : 1);
  CodeCollector<T> collector(signals.count, block, design.parts());

  struct alignas(64) Workspace {
    Scratch values;
    std::optional<GramCoder<T>> coder;
    Fit fit;
  };
  const auto solve_block = [&](Index task, Workspace& space, Runtime& inner) {
    const Index first = task * block;
    auto values = space.values.matrix(n, std::min(block, signals.count - first));
    signals.values(0, first, values);
    if (lockstep) {
      detail::omp_in_lockstep(batch, first, values, inner,
                              [&](Index k, const Fit& fit) { collector.add(first + k, fit); });
    } else if (dictionary != nullptr) {
      if (!space.coder) space.coder.emplace(design, *dictionary, model, rule);
      space.coder->load(values);
    }
    for (Index k = 0; !lockstep && k < values.cols(); ++k) {
      const Limits own = limits.of(first + k);
      if (signals.mask) {
        space.fit = detail::omp_masked(batch, first + k, values.col(k), inner);
      } else if (dictionary == nullptr || !space.coder->code(k, own, space.fit)) {
        space.fit = omp(design, values.col(k), own, inner, model, rule);
      }
      collector.add(first + k, space.fit);
      if (n * p >= 65536) inner.poll();
    }
    runtime.add_done(values.cols());
  };

  // Threads take whole blocks if there are enough of them, and otherwise share each sweep.
  const bool implicit = design.matrix().traits().storage == Storage::kImplicit;
  const bool by_blocks =
      !implicit && (dictionary != nullptr || collector.blocks() >= 4 * runtime.threads());
  std::vector<Workspace> spaces(by_blocks && collector.blocks() > 1 ? runtime.threads() : 1);
  const auto steps = static_cast<double>(limits.typical_steps(std::min(n, p)));
  const double cost = static_cast<double>(signals.count * p) *
                      (dictionary != nullptr ? static_cast<double>(n) / 4 + steps * (steps / 4 + 2)
                                             : steps * static_cast<double>(n));
  runtime.for_each(collector.blocks(), by_blocks ? cost : 0, [&](Index task, int worker) {
    Runtime inner(runtime, worker, by_blocks ? 1 : runtime.threads());
    inner.poll();
    solve_block(task, spaces[worker], inner);
  });
  return collector.finish(runtime);
}

// One support for all the columns of Y, chosen by the 2-norm of each row of X'R. The residual
// limit is on the Frobenius norm of R.
inline Codes<double> omp_joint(const Design& design, const ConstBlock& Y, const Limits& limits,
                               Runtime& runtime, const Model& model = {}) {
  require(model.loss == Loss::kSquared, "a joint fit needs squared loss");
  Problem problem(design, Y, model, runtime);
  return detail::pursue(problem, limits, Rule::kOmp, nullptr, [&](Pursuit& pursuit) {
    Fit all;
    pursuit.write(all);
    const Index m = Y.cols(), parts = design.parts();
    CodeCollector<double> collector(m, m, parts);
    Fit one = all;
    for (Index v = 0; v < m; ++v) {
      one.support.clear();
      one.coef.clear();
      for (Index k = 0; k < length(all.support); ++k) {
        if (all.coef[k * m + v] == 0) continue;
        one.support.push_back(all.support[k]);
        one.coef.push_back(all.coef[k * m + v]);
      }
      std::copy_n(&all.intercept[v * parts], parts, one.intercept.begin());
      one.residual_norm = safe_norm(pursuit.fit().residual().col(v)) * problem.scale().unit;
      collector.add(v, one);
    }
    return collector.finish(runtime);
  });
}

}  // namespace sparsepath
