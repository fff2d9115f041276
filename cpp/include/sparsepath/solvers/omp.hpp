// Orthogonal matching pursuit: add the column most correlated with the residual, refit, repeat.
// Several columns of y are fitted jointly, on one support.
#pragma once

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
    const auto correlations = scores.sweep(selector.reach());
    if (pursuit.limits().has_noise_rule() &&
        correlations.cwiseAbs().cwiseProduct(problem.gains()).maxCoeff() <=
            pursuit.limits().correlation) {
      return pursuit.finish(StopReason::kNoiseStd);
    }
    pursuit.step(selector.everyone(correlations, 0), -1,
                 [&](Index column) { scores.note(column); });
  }
}

// Runs a pursuit to its end, and returns conclude(pursuit).
template <class Conclude>
auto pursue(Problem& problem, const Limits& limits, Rule rule, Recorder* recorder,
            const Conclude& conclude) {
  const Index most_steps = std::min(limits.n_nonzero_coefs.value_or(Thresholds::kNever),
                                    limits.max_steps.value_or(Thresholds::kNever));
  Sweeper sweeper(problem.design(), problem.runtime(), most_steps);
  Pursuit pursuit(problem, sweeper, limits, recorder);
  if (rule == Rule::kOls) {
    pursue_by_ols(problem, sweeper, pursuit);
  } else {
    LookAhead(problem, sweeper, pursuit).run();
  }
  return conclude(pursuit);
}

}  // namespace detail

inline Fit omp(const Design& design, const ConstBlock& y, const Limits& limits, Runtime& runtime,
               const Model& model = {}, Rule rule = Rule::kOmp) {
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

// Every point of the pursuit, at t = 0, 1, 2, ...
inline Path omp_path(const Design& design, const ConstBlock& y, const Limits& limits,
                     Runtime& runtime, const Model& model = {}, Rule rule = Rule::kOmp) {
  Problem problem(design, y, model, runtime);
  return solve_compressed_if_long(problem, limits, [&](const Limits& budget) {
    Recorder recorder(problem.cols(), problem.outputs());
    return detail::pursue(problem, budget, rule, &recorder,
                          [](Pursuit& pursuit) { return pursuit.path(); });
  });
}

}  // namespace sparsepath
