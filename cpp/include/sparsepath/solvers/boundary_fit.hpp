// What the ISS and LASSO paths share: a dual that moves along the residual of a sign-constrained
// least-squares fit on the columns E whose dual is at its bound.
#pragma once

#include "sparsepath/model/recorder.hpp"
#include "sparsepath/model/sign_constrained.hpp"
#include "sparsepath/screen/dual_screen.hpp"
#include "sparsepath/solvers.hpp"

namespace sparsepath {

class BoundaryFit {
 public:
  BoundaryFit(Problem& problem, const Thresholds& limits)
      : problem_(problem),
        sweeper_(problem.design(), problem.runtime(), std::min(limits.nonzeros, limits.steps)),
        screen_(problem, sweeper_),
        fit_(problem) {
    require(problem.squared() && problem.model().groups.empty() &&
                problem.outputs() * problem.original().parts() == 1,
            "this path needs one real signal, squared loss and no groups");
    require(std::isnormal(problem.time_unit()), "the path's times overflow: rescale X or y");
  }

  SignConstrainedFit& constraints() { return fit_; }
  LeastSquares& fit() { return fit_.passive(); }
  Sweeper& sweeper() { return sweeper_; }
  double dual_norm() const { return screen_.dual_norm(); }

  // Infinite, or `limit`, if no column will arrive.
  double time_to_arrival(double limit = kInfinity) {
    problem_.runtime().poll();
    moving_ = !fit().exact_fit();
    return moving_ ? screen_.time_to_arrival(fit().residual(), fit_.floor(), limit) : limit;
  }

  // Moves the dual on, and adds the arrivals to E.
  void advance(double time) {
    if (moving_)
      screen_.advance(time, [&](Index column, double sign) { fit_.offer(column, sign); });
  }

  // Refits on E, and lets go of the columns whose dual now points inward. Returns whether the
  // support changed.
  bool refit() {
    const bool changed = fit_.solve();
    fit_.release_opposed([&](Index column) { screen_.release(column); });
    return changed;
  }

 private:
  Problem& problem_;
  Sweeper sweeper_;
  DualScreen screen_;
  SignConstrainedFit fit_;
  bool moving_ = false;
};

// Whether a knot lies beyond t_max. One that is there to rounding does not.
inline bool is_past(double time, double t_max) { return time > t_max * (1 + 64 * kEpsilon); }

}  // namespace sparsepath
