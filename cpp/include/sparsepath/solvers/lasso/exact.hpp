// One LASSO point exactly, for one real signal without groups: the end of a stretch of the path
// or, for non-negative least squares, of Lawson and Hanson's method.
#pragma once

#include "sparsepath/solvers/lasso.hpp"
#include "sparsepath/solvers/lasso/objective.hpp"

namespace sparsepath::detail {

// Each sweep offers the fit the columns that pull most. Returns false if it fills up first.
inline bool fit_non_negative(Problem& problem, Index most_columns, Point& point) {
  SignConstrainedFit constrained(problem);
  LeastSquares& fit = constrained.passive();
  Sweeper sweeper(problem.design(), problem.runtime());
  VectorXd pulls(problem.cols()), open = problem.score_scales().cwiseSign();
  Indices pulling;
  bool finished = true;
  double lowest = kInfinity;
  while (!fit.exact_fit()) {
    sweeper.sweep_exactly(fit.residual(), pulls);
    pulling.clear();
    for (Index j = 0; j < pulls.size(); ++j) {
      if (open[j] * pulls[j] > fit.floor()) pulling.push_back(j);
    }
    finished = pulling.empty();
    if (finished || fit.size() >= most_columns) break;
    const auto last = pulling.begin() + std::min(length(pulling), 8 + fit.size() / 2);
    std::partial_sort(pulling.begin(), last, pulling.end(), [&](Index a, Index b) {
      return std::pair(pulls[a], b) > std::pair(pulls[b], a);
    });
    std::for_each(pulling.begin(), last, [&](Index j) { open[j] = 0, constrained.offer(j, 1); });
    constrained.solve(most_columns);
    // Columns reopen only after progress, or rounding could offer the same ones for ever.
    if (fit.residual_norm() < lowest) {
      lowest = fit.residual_norm();
      constrained.release_opposed([&](Index j, double /*sign*/) { open[j] = 1; });
    }
    problem.runtime().set_done(fit.size());
    finished = fit.exact_fit() || fit.size() < most_columns;
    if (!finished) break;
  }
  fit.write(point);
  return finished;
}

// `limits` holds the goal in the caller's units.
inline LassoSolution lasso_exactly(Problem& problem, const LassoGoal& goal, const Limits& limits) {
  LassoSolution solution;
  StopReason end = StopReason::kMaxSteps;
  if (problem.model().positive && goal.lambda == 0 && !goal.by_residual()) {
    if (fit_non_negative(problem, limits.most_steps(), solution)) end = StopReason::kNoCorrelation;
  } else {
    LassoHomotopy homotopy(problem, problem.stop_rule(limits));
    end = homotopy.run().stop_reason;
    static_cast<Point&>(solution) = homotopy.point();
    solution.dual = homotopy.dual_over_time();
  }

  // The gap comes from the coefficients as they are returned.
  LassoObjective objective(problem);
  MatrixXd x = MatrixXd::Zero(problem.cols(), 1), pull(problem.cols(), 1);
  Indices chosen;
  for (Index k = 0; k < length(solution.support); ++k) {
    const Index j = solution.support[k];
    if (problem.score_scales()[j] == 0) continue;
    chosen.push_back(j);
    x(j, 0) = solution.coef[k] / problem.coefficient_unit(j);
  }
  MatrixXd& residual = solution.residual;
  residual.resizeLike(problem.y());
  problem.combine(chosen, x(chosen, Eigen::seqN(0, 1)), residual);
  residual = problem.y() - residual;
  for (const Index j : chosen) x(j, 0) /= objective.scales()[j];

  // The path's own dual keeps its digits where the residual is nearly all rounding.
  const bool unreachable = goal.by_residual() && end == StopReason::kNoCorrelation;
  const bool penalised = goal.by_residual() || goal.lambda > 0;
  if (!penalised || (end == StopReason::kNoCorrelation && !unreachable)) solution.dual = residual;
  objective.pull(solution.dual, x, pull);
  const PrimalSizes primal{objective.shrinkage().penalty(x), residual.squaredNorm(),
                           objective.ridge_squares(x)};
  const DualSizes dual = objective.dual_sizes(solution.dual, x, pull);
  const bool cut_short = end == StopReason::kMaxSteps;
  const double gap = !penalised                 ? objective.unpenalised_gap(x, pull)
                     : !goal.by_residual()      ? penalised_gap(primal, dual, goal.lambda)
                     : unreachable || cut_short ? kInfinity
                                                : constrained_gap(primal, dual, goal.sigma);
  solution.judge(goal, gap,
                 unreachable ? StopReason::kUnreachable
                 : cut_short ? StopReason::kMaxSteps
                             : StopReason::kStalled);
  if (goal.by_residual() && end == StopReason::kExactFit && gap <= goal.tol)
    solution.stop_reason = end;
  return solution;
}

}  // namespace sparsepath::detail
