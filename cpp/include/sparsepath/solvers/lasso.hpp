// The LASSO path, exactly: b(t) minimises |b|_1 + t |r|^2 / 2n.
//
// Its dual is t X'r / n, and B = t b moves at a constant rate between knots. That rate is least
// squares on the columns whose dual is at its bound, with a sign constraint only where B_j = 0, and
// the dual moves along that fit's residual. So this is ISS with one more event, B_j reaching 0,
// and ties and duplicate columns are settled by the same constrained fit.
#pragma once

#include "sparsepath/solvers/boundary_fit.hpp"

namespace sparsepath {

namespace detail {

class LassoHomotopy {
 public:
  LassoHomotopy(Problem& problem, const StopRule& limits)
      : problem_(problem),
        limits_(limits),
        boundary_(problem, limits),
        fit_(boundary_.fit()),
        recorder_(problem.cols(), 1),
        integral_(VectorXd::Zero(problem.cols())) {}

  Path run() {
    const double end = limits_.time * problem_.time_unit();
    empty_residual_ = fit_.residual_norm();
    record();
    while (true) {
      const Progress progress{length(point_.support), point_residual_, recorder_.size() - 1,
                              time_ > 0 && !is_past(end, time_) ? limits_.time : -1};
      // The largest correlation is 1 / t, from the first knot on.
      const auto reason =
          limits_.reached(progress, [&] { return limits_.correlation * time_ >= 1; });
      if (reason) return finish(*reason, false);

      for (bool knot = false; !knot;) {
        double wait = boundary_.time_to_arrival(time_to_drop());
        if (time_ == 0 && !(limits_.correlation * wait < 1 && std::isfinite(wait))) {
          return finish(limits_.natural_end(fit_.exact_fit()), !std::isfinite(wait));
        }
        const double last = std::min(end, time_of_residual());
        const bool cut = is_past(time_ + wait, last);
        if (cut) wait = std::max(0.0, last - time_);
        if (!std::isfinite(wait)) return finish_at_infinity();
        boundary_.advance(wait);
        knot = advance_integral(wait);
        if (cut) {
          if (wait > 0 || last < end) record();
          return finish(last < end ? StopReason::kMaxResidualNorm : StopReason::kTMax, false);
        }
        knot = boundary_.refit() || knot;
      }
      record();
    }
  }

  // Where run() ended. The dual over the time is the residual there, if that time is finite.
  const Point& point() const { return point_; }
  VectorXd dual_over_time() const {
    if (time_ == 0) return problem_.y();
    return boundary_.dual() / time_;
  }

 private:
  // A rate that is rounding noise would put a knot at a time made of noise.
  bool shrinks(Index position, double rate) {
    return integral_[fit_.columns()[position]] * rate < 0 && std::abs(rate) > fit_.noise_level();
  }

  double time_to_drop() {
    fit_.residual();
    const auto rates = fit_.coefs();
    double first = kInfinity;
    for (Index k = 0; k < fit_.size(); ++k) {
      if (shrinks(k, rates(k, 0)))
        first = std::min(first, -integral_[fit_.columns()[k]] / rates(k, 0));
    }
    return first;
  }

  // When |r| would fall to its limit on this segment. There r = e + s (r0 - e), where e is the
  // residual of the rates, and s falls from 1 like 1 / t.
  double time_of_residual() {
    if (limits_.residual < 0 || time_ == 0) return kInfinity;
    const double limit = limits_.residual * (1 - tolerance::kSameKnot);  // so that it does hold
    const double moves = fit_.exact_fit() ? 0 : 1;
    const auto end = moves * fit_.residual().col(0);
    const auto change = boundary_.dual() / time_ - end;
    const double room = limit * limit - end.squaredNorm(), overlap = end.dot(change);
    const double squared = change.squaredNorm();
    const double share = (std::sqrt(overlap * overlap + squared * room) - overlap) / squared;
    return share > 0 ? time_ / std::min(share, 1.0) : kInfinity;
  }

  // Returns whether a coefficient reached zero.
  bool advance_integral(double wait) {
    time_ += wait;
    const auto rates = fit_.coefs();
    bool dropped = false;
    for (Index k = 0; k < fit_.size(); ++k) {
      double& value = integral_[fit_.columns()[k]];
      const double sign = boundary_.constraints().sign(k), before = sign * value;
      const bool shrinking = shrinks(k, rates(k, 0));
      if (shrinking || sign * rates(k, 0) > 0) value += wait * rates(k, 0);
      if (shrinking && sign * value <= tolerance::kConverged * before) {
        value = 0;
        dropped = true;
        boundary_.constraints().constrain(k);
      } else if (value != 0) {
        boundary_.constraints().unconstrain(k);
      }
    }
    return dropped;
  }

  void record() {
    auto coefs = scratch_.vector(fit_.size());
    for (Index k = 0; k < fit_.size(); ++k) coefs[k] = integral_[fit_.columns()[k]] / time_;
    point_residual_ = time_ > 0 ? boundary_.dual().norm() / time_ : empty_residual_;
    problem_.write(fit_.columns(), coefs, point_residual_, point_);
    live_ = problem_.projection().columns();
    for (const Index column : fit_.columns()) live_.push_back(column);
    const double time = time_ / problem_.time_unit();
    recorder_.record(is_past(limits_.time, time) ? time : limits_.time, point_, live_);
    problem_.runtime().set_done(recorder_.size() - 1);
  }

  // In the limit b is the rates, so each must have its dual's sign, even one too small to shrink B.
  Path finish_at_infinity() {
    for (Index k = 0; k < fit_.size(); ++k) boundary_.constraints().constrain(k);
    boundary_.constraints().solve();
    fit_.write(point_);
    recorder_.record(kInfinity, point_);
    const auto reason =
        limits_.reached({length(point_.support), point_.residual_norm / problem_.scale().unit});
    return finish(reason.value_or(limits_.natural_end(fit_.vanished())), true);
  }

  Path finish(StopReason reason, bool complete) {
    return recorder_.finish(reason, complete, problem_.runtime());
  }

  Problem& problem_;
  StopRule limits_;
  BoundaryFit boundary_;
  LeastSquares& fit_;  // its coefficients are the rates of B
  Recorder recorder_;
  VectorXd integral_;  // B
  double time_ = 0, point_residual_ = 0, empty_residual_ = 0;
  Point point_;
  Indices live_;
  Scratch scratch_;
};

}  // namespace detail

SPARSEPATH_DEFINITION Path lasso_path(const Design& design, const ConstVector& y,
                                      const Limits& limits, Runtime& runtime, const Model& model) {
  Problem problem(design, y, model, runtime);
  return solve_compressed_if_long(problem, limits, [&](const Limits& budget) {
    return detail::LassoHomotopy(problem, problem.stop_rule(budget)).run();
  });
}

}  // namespace sparsepath
