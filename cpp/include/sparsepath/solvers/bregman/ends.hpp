// Whether a Bregman path has met a stopping rule, has come to rest, or can never meet its rules.
#pragma once

#include "sparsepath/screen/noise_rule.hpp"
#include "sparsepath/solvers.hpp"
#include "sparsepath/solvers/bregman/run.hpp"

namespace sparsepath {

class BregmanEnds {
 public:
  // The response and the limits must outlive this.
  BregmanEnds(BregmanRun& run, const ConstBlock& y, const Limits& limits)
      : run_(run),
        problem_(run.problem()),
        state_(run.state()),
        y_(y),
        limits_(limits),
        rule_(problem_.stop_rule(limits)),
        noise_rule_(problem_, run.sweeper(), rule_.correlation) {}

  const StopRule& rule() const { return rule_; }

  // The rule that holds at this time. With no `point`, only those on the residual are asked, which
  // can come true between changes of support.
  std::optional<StopReason> reached(double time, Progress point = {}) {
    if (rule_.residual >= 0) point.residual_norm = run_.dynamics().residual_norm(rule_.residual);
    return rule_.reached(point, [&] {
      return watched_are_within_noise() && noise_rule_.reached(run_.residual(time));
    });
  }

  // The end that rounding sets: the path's rest, or the time from which the rounding of an idle
  // column's gradient could add up to its entry. The solver cannot follow a gradient below
  // `resolution`.
  std::optional<StopReason> exhausted(double time, double resolution = 0) {
    if (const auto end = at_rest(time, resolution)) return end;
    const double error = kEpsilon * (problem_.scale().norm + run_.dynamics().coef_norm());
    for (Index row = 0; problem_.squared() && row < state_.rows(); ++row) {
      const double blur = error * state_.score_scales(row);
      const bool held_back = gradient_of(row) < -blur;
      if (state_.x(row, 0) == 0 && !held_back && time * blur > state_.bounds(row) / 16)
        return StopReason::kPrecision;
    }
    return std::nullopt;
  }
  static bool is_rest(StopReason end) {
    return end != StopReason::kPrecision && end != StopReason::kSeparable;
  }

  // The rest at time 0, where the first entry time already tells of the correlations.
  std::optional<StopReason> at_start() {
    const double rounding = problem_.rounding() * problem_.scale().norm;
    if (problem_.squared() && fits_exactly(0, rounding, 0)) return rule_.natural_end(true);
    if (std::isfinite(run_.first_entry())) return std::nullopt;
    return natural_end(2 * rounding);
  }

  // For a path that converges too slowly to wait for its rest: a reason not to wait, if there is
  // one. The noise rule always holds in the end, and so does any positive deviance for separated
  // classes. The least residual is that of a pursuit which runs to its end.
  std::optional<StopReason> hopeless() {
    if (rule_.has_noise_rule()) return std::nullopt;
    if (run_.dynamics().falls_for_ever()) {
      return rule_.residual > 0 ? std::nullopt : std::optional(StopReason::kSeparable);
    }
    const Index allowed =
        (problem_.score_scales().array() > 0).count() + length(problem_.included());
    if (rule_.nonzeros <= allowed / problem_.original().parts() || residual_is_reachable())
      return std::nullopt;
    return StopReason::kUnreachable;
  }

 private:
  // The natural end, if all that is left to move the path is rounding.
  std::optional<StopReason> at_rest(double time, double resolution) {
    Dynamics& dynamics = run_.dynamics();
    const double coef_norm = dynamics.coef_norm();
    const double rounding = problem_.rounding() * (problem_.scale().norm + coef_norm);
    if (problem_.squared() && fits_exactly(time, rounding, coef_norm))
      return rule_.natural_end(true);

    const double norm = dynamics.residual_norm(0);
    const double zero = 2 * rounding + problem_.original().matrix().traits().epsilon * norm;
    const auto level = [&](Index row) { return state_.score_scales(row) * zero + resolution; };
    if (dynamics.unshrunk_gradient() > zero + resolution || !state_.settled(level))
      return std::nullopt;
    if (has_vanished(zero + resolution)) return rule_.natural_end(true);
    for (Index row = 0; row < state_.rows(); ++row) {
      if (gradient_of(row) > level(row)) return std::nullopt;
    }
    VectorXd unwatched = correlations(run_.residual(time));
    unwatched(state_.columns).setZero();
    if ((problem_.original().score_scales().array() * (unwatched.array() - zero) > resolution)
            .any())
      return std::nullopt;
    return natural_end(zero + resolution);
  }

  // For when no correlation is above `zero`.
  StopReason natural_end(double zero) {
    if (run_.dynamics().falls_for_ever()) return StopReason::kSeparable;
    return rule_.natural_end(has_vanished(zero));
  }
  // The norm of r can be about sqrt(n) times its correlations.
  bool has_vanished(double zero) {
    const double limit = std::sqrt(problem_.rows()) * zero;
    return problem_.squared() && run_.dynamics().residual_norm(limit) <= limit;
  }

  // In a direction that the row may take.
  double gradient_of(Index row) const {
    if (problem_.original().parts() == 2) return std::hypot(state_.g(row), state_.g(row ^ 1));
    return state_.positive ? state_.g(row, 0) : state_.g.row(row).cwiseAbs().maxCoeff();
  }
  bool watched_are_within_noise() const {
    for (Index row = 0; row < state_.rows(); ++row) {
      if (gradient_of(row) > rule_.correlation * state_.bounds(row)) return false;
    }
    return true;
  }

  // Each allowed column's largest correlation with a residual, in a direction it may take.
  VectorXd correlations(const ConstBlock& residual) {
    MatrixXd values(problem_.cols(), problem_.outputs());
    run_.sweeper().sweep_exactly(residual, values);
    if (state_.positive) values = values.cwiseMax(0);
    return (problem_.score_scales().array() > 0).select(values.cwiseAbs().rowwise().maxCoeff(), 0);
  }

  // A residual that only the data's rounding could explain is no exact fit while the active columns
  // are still settling, by a tenth of a standard error, or while another stands out from it.
  bool fits_exactly(double time, double rounding, double coef_norm) {
    const Index terms = length(state_.active);
    const double arithmetic = rounding * problem_.amplification();
    const double noise = arithmetic + problem_.data_noise(terms, coef_norm);
    const double norm = run_.dynamics().residual_norm(noise);
    if (norm <= arithmetic || norm > noise) return norm <= arithmetic;
    const double slight = norm / std::sqrt(problem_.rows()) / 10;
    if (!state_.settled([&](Index row) { return state_.score_scales(row) * slight; })) return false;
    const ConstBlock residual = run_.residual(time);
    Index best = 0;
    const double explained = correlations(residual).maxCoeff(&best);
    VectorXd column(problem_.rows());
    problem_.read(best, column);
    return !tolerance::stands_out(explained, column, residual, problem_.spare_share(terms),
                                  problem_.cols());
  }

  bool residual_is_reachable() {
    if (!limits_.max_residual_norm) return false;
    if (!reachable_) {
      Limits limits;
      limits.max_residual_norm = limits_.max_residual_norm;
      Model model = problem_.model();
      model.groups.clear();
      model.penalty_factor.resize(0);
      const Fit fit = omp(problem_.original(), y_, limits, problem_.runtime(), model);
      reachable_ = fit.stop_reason == StopReason::kMaxResidualNorm ||
                   fit.stop_reason == StopReason::kSeparable;
    }
    return *reachable_;
  }

  BregmanRun& run_;
  Problem& problem_;
  const BregmanState& state_;
  const ConstBlock& y_;
  const Limits& limits_;
  StopRule rule_;
  NoiseRule noise_rule_;
  std::optional<bool> reachable_;
};

// Runs Solver(run, ends, limits, options), unless the path ends at its first point.
template <class Solver>
BregmanPath solve_bregman(const Design& design, const ConstBlock& y, const Limits& limits,
                          const BregmanOptions& options, Runtime& runtime, const Model& model) {
  Problem problem(design, y, model, runtime);
  BregmanRun run(problem, limits, options);
  BregmanEnds ends(run, y, limits);
  const auto rule = ends.reached(0, {run.record(0), kInfinity, 0});
  if (const auto rest = ends.at_start()) return run.finish(rule.value_or(*rest), true, kInfinity);
  if (rule) return run.finish(*rule, false, limits.t_max.value_or(kInfinity));
  return Solver(run, ends, limits, options).run();
}

}  // namespace sparsepath
