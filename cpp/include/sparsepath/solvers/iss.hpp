// The Bregman inverse scale space path, exactly: rho' = X'r / n, with rho a subgradient of |b|_1.
// b is constant between knots. At a knot, b is least squares on the columns with |rho_j| = 1,
// subject to rho_j b_j >= 0.
#pragma once

#include "sparsepath/screen/noise_rule.hpp"
#include "sparsepath/solvers/boundary_fit.hpp"

namespace sparsepath {

namespace detail {

inline Path follow_iss(Problem& problem, const StopRule& limits) {
  BoundaryFit boundary(problem, limits);
  LeastSquares& fit = boundary.fit();
  NoiseRule noise_rule(problem, boundary.sweeper(), limits.correlation);
  Recorder recorder(problem.cols(), 1);
  Point point;
  double time = 0;
  const auto finish = [&](StopReason reason, bool complete) {
    return recorder.finish(reason, complete, problem.runtime());
  };

  while (true) {
    const double residual_norm = fit.residual_norm();
    problem.write(fit.columns(), fit.coefs(), residual_norm, point);
    const double callers_time = time / problem.time_unit();
    recorder.record(is_past(limits.time, callers_time) ? callers_time : limits.time, point);
    problem.runtime().set_done(recorder.size() - 1);

    const bool exact = fit.exact_fit();
    const Progress progress{length(point.support), residual_norm, recorder.size() - 1};
    const auto reason =
        limits.reached(progress, [&] { return noise_rule.reached(fit.residual(), fit.columns()); });
    if (reason) return finish(*reason, exact);

    do {  // an arrival that leaves the fit as it was is no knot
      const double wait = boundary.time_to_arrival();
      if (!std::isfinite(wait)) return finish(limits.natural_end(fit.vanished()), true);
      time += wait;
      if (is_past(time / problem.time_unit(), limits.time)) {
        if (limits.time > recorder.path().t.back()) recorder.record(limits.time, point);
        return finish(StopReason::kTMax, false);
      }
      boundary.advance(wait);
    } while (!boundary.refit());
  }
}

}  // namespace detail

SPARSEPATH_DEFINITION Path iss_path(const Design& design, const ConstVector& y,
                                    const Limits& limits, Runtime& runtime, const Model& model) {
  Problem problem(design, y, model, runtime);
  return solve_compressed_if_long(problem, limits, [&](const Limits& budget) {
    return detail::follow_iss(problem, problem.stop_rule(budget));
  });
}

}  // namespace sparsepath
