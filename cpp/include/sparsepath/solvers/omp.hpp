// Orthogonal matching pursuit: add the column most correlated with the residual, refit, repeat.
// Several columns of y are fitted jointly, on one support.
#pragma once

#include "sparsepath/solvers.hpp"
#include "sparsepath/solvers/batch/codes.hpp"
#include "sparsepath/solvers/look_ahead.hpp"
#include "sparsepath/solvers/ols_scores.hpp"
#include "sparsepath/solvers/omp_by_gram.hpp"

namespace sparsepath {

namespace detail {

inline void pursue_by_ols(Problem& problem, Sweeper& sweeper, Pursuit& pursuit) {
  Selector& selector = pursuit.selector();
  require(
      pursuit.fit().plain() != nullptr && selector.grouping().trivial() && problem.outputs() == 1,
      "the ols rule needs one real signal, squared loss, and neither groups nor positive");
  if (pursuit.finished()) return;
  OlsScores scores(problem, sweeper, *pursuit.fit().plain());
  while (!pursuit.finished()) {
    const auto correlations = scores.sweep(selector.factors());
    const auto open = (selector.factors().array() > 0).cast<double>();
    const auto pulls = open * problem.score_scales().array() * correlations.array().abs();
    if (pursuit.limits().has_noise_rule() && pulls.maxCoeff() <= pursuit.limits().correlation)
      return pursuit.finish(StopReason::kNoiseStd);
    pursuit.step(selector.all_groups(correlations, scores.radius()), -1,
                 [&](Index column) { scores.note(column); });
  }
}

// Runs a pursuit to its end, and returns conclude(pursuit).
template <class Conclude>
auto pursue(Problem& problem, const Limits& limits, Rule rule, Recorder* recorder,
            const Conclude& conclude) {
  Sweeper sweeper(problem.design(), problem.runtime(), limits.most_steps());
  Pursuit pursuit(problem, sweeper, limits, recorder);
  if (rule == Rule::kOls) {
    pursue_by_ols(problem, sweeper, pursuit);
  } else {
    LookAhead(problem, sweeper, pursuit).run();
  }
  return conclude(pursuit);
}

}  // namespace detail

SPARSEPATH_DEFINITION Fit omp(const Design& design, const ConstBlock& y, const Limits& limits,
                              Runtime& runtime, const Model& model, Rule rule) {
  if (Fit fit; detail::omp_by_gram(design, y, limits, runtime, model, rule, fit)) return fit;
  Problem problem(design, y, model, runtime);
  return solve_compressed_if_long(problem, limits, [&](const Limits& budget) {
    return detail::pursue(problem, budget, rule, nullptr, [](Pursuit& pursuit) {
      Fit fit;
      pursuit.write(fit);
      return fit;
    });
  });
}

SPARSEPATH_DEFINITION Path omp_path(const Design& design, const ConstBlock& y, const Limits& limits,
                                    Runtime& runtime, const Model& model, Rule rule) {
  Problem problem(design, y, model, runtime);
  return solve_compressed_if_long(problem, limits, [&](const Limits& budget) {
    Recorder recorder(problem.cols(), problem.outputs());
    return detail::pursue(problem, budget, rule, &recorder,
                          [](Pursuit& pursuit) { return pursuit.path(); });
  });
}

SPARSEPATH_DEFINITION Codes<double> omp_joint(const Design& design, const ConstBlock& Y,
                                              const Limits& limits, Runtime& runtime,
                                              const Model& model) {
  require(model.loss == Loss::kSquared, "a joint fit needs squared loss");
  Problem problem(design, Y, model, runtime);
  return detail::pursue(problem, limits, Rule::kOmp, nullptr, [&](Pursuit& pursuit) {
    Fit all;
    pursuit.write(all);
    return split_by_signal(all, pursuit.fit().residual(), problem.scale().unit, design.parts(),
                           runtime);
  });
}

}  // namespace sparsepath
