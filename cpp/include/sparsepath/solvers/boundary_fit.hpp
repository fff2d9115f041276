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
  BoundaryFit(Problem& problem, const StopRule& limits)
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
  auto dual() const { return screen_.dual(); }

  // Infinite, or `limit`, if no column will arrive.
  double time_to_arrival(double limit = kInfinity) {
    problem_.runtime().poll();
    moving_ = !fit().exact_fit();
    if (!moving_) return limit;
    return screen_.time_to_arrival(fit().residual(), exhausted_ ? kInfinity : fit().floor(), limit);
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
    fit_.release_opposed([&](Index column, double sign) { screen_.release(column, sign); });
    futile_arrivals_ = changed ? 0 : futile_arrivals_ + 1;
    exhausted_ = !changed && (futile_arrivals_ == 2 ? !any_column_helps() : exhausted_);
    return changed;
  }

 private:
  // Columns that depend on E can still correlate with r through their rounding. Where only those
  // are left, one look at each is much cheaper than waiting for each to arrive.
  bool any_column_helps() {
    VectorXd correlations(problem_.cols());
    sweeper_.sweep_exactly(fit().residual(), correlations);
    if (!problem_.model().positive) correlations = correlations.cwiseAbs();
    for (Index j = 0; j < correlations.size(); ++j) {
      if (problem_.score_scales()[j] == 0 || correlations[j] <= fit().floor()) continue;
      problem_.runtime().poll();
      if (fit().helps(j)) return true;
    }
    return false;
  }

  Problem& problem_;
  Sweeper sweeper_;
  DualScreen screen_;
  SignConstrainedFit fit_;
  Index futile_arrivals_ = 0;
  bool moving_ = false, exhausted_ = false;
};

// Whether a knot lies beyond t_max. One that is there to rounding does not.
inline bool is_past(double time, double t_max) { return time > t_max * (1 + tolerance::kSameKnot); }

}  // namespace sparsepath
