// One LASSO point. The homotopy is exact, but pays for every change of support, so it goes first
// with a budget. The iteration takes what is longer than that, and all that the homotopy cannot do.
// Where ill-conditioning makes the iteration the slower of the two after all, it hands back.
#pragma once

#include "sparsepath/solvers/batch/codes.hpp"
#include "sparsepath/solvers/lasso/exact.hpp"
#include "sparsepath/solvers/lasso/iteration.hpp"

namespace sparsepath {

namespace detail {

inline LassoSolution solve_lasso(Problem& problem, const LassoOptions& options, bool may_compress) {
  require(problem.squared(), "lasso needs squared loss");
  const LassoGoal goal(options, problem.original(), problem.scale());
  const auto solve = [&](const Limits& limits) {
    const LassoPlan plan =
        Plan(problem.design(), problem.runtime()).lasso(problem.model(), problem.outputs());
    LassoGoal budget = goal;
    budget.steps = limits.most_steps();
    if (plan.exact_steps > 0) {
      Limits trial = limits;
      trial.max_steps = std::min(budget.steps, plan.exact_steps);
      LassoSolution exact = lasso_exactly(problem, goal, trial);
      if (exact.stop_reason != StopReason::kMaxSteps || budget.steps <= plan.exact_steps)
        return exact;
    }
    LassoSolution iterated =
        LassoIteration(problem, budget, plan).run([&](Index steps, const MatrixXd& x) {
          return plan.hands_back(steps, [&] { return (x.array() != 0).count(); });
        });
    const bool hands_back = iterated.stop_reason == StopReason::kStalled &&
                            length(iterated.support) <= plan.largest_exact_support;
    return hands_back ? lasso_exactly(problem, goal, limits) : iterated;
  };
  Limits limits;
  limits.max_residual_norm = options.max_residual_norm;
  limits.max_steps = options.max_steps;
  if (options.alpha) limits.t_max = 1 / std::abs(*options.alpha);
  LassoSolution solution =
      may_compress ? solve_compressed_if_long(problem, limits, solve) : solve(limits);
  solution.selected = solution.support;
  solution.work = problem.runtime().work;
  return solution;
}

}  // namespace detail

SPARSEPATH_DEFINITION Fit lasso(const Design& design, const ConstVector& y,
                                const LassoOptions& options, Runtime& runtime, const Model& model) {
  Problem problem(design, y, model, runtime);
  return detail::solve_lasso(problem, options, true);
}

SPARSEPATH_DEFINITION Codes<double> lasso_joint(const Design& design, const ConstBlock& Y,
                                                const LassoOptions& options, Runtime& runtime,
                                                const Model& model) {
  Problem problem(design, Y, model, runtime);
  const LassoSolution all = detail::solve_lasso(problem, options, true);
  return split_by_signal(all, all.residual, problem.scale().unit, design.parts(), runtime);
}

SPARSEPATH_DEFINITION MatrixXd lasso_dual(const Design& design, const ConstBlock& Y,
                                          const LassoOptions& options, Runtime& runtime,
                                          const Model& model) {
  Problem problem(design, Y, model, runtime);
  return detail::solve_lasso(problem, options, false).dual * problem.scale().unit;
}

}  // namespace sparsepath
