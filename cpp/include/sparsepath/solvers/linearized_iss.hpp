// The linearized inverse scale space flow, z' = X'r / n with b = kappa shrink(z), piece by piece.
//
// A piece ends when some |z_j| crosses 1. With the gap to that crossing, its slope, and a bound on
// its curvature, a parabola gives a step within which no crossing can hide. Such steps converge on
// the first root as fast as Newton's, and cannot jump over one that only grazes.
#pragma once

#include "sparsepath/solvers/bregman/flow_piece.hpp"
#include "sparsepath/solvers/bregman/run.hpp"

namespace sparsepath {

namespace detail {

class Flow {
 public:
  Flow(BregmanRun& run, const BregmanOptions& options)
      : run_(run), state_(run.state), unit_(run.problem().time_unit()) {
    std::tie(end_, end_reason_) = run.horizon(options, false);
    for (const double time : run.times_to_record(options, end_)) {
      if (time > 0 && time < end_) marks_.push_back(time);
    }
    marks_.push_back(end_);
    std::reverse(marks_.begin(), marks_.end());
  }

  BregmanPath run() {
    usual_length_ = run_.first_entry() * unit_;
    reason_ = run_.record(0);
    if (!reason_ && end_ == 0) reason_ = end_reason_;
    if (!reason_ && run_.limits().steps == 0) reason_ = StopReason::kMaxSteps;
    for (bool anchored = false; !reason_;) {
      if (!anchored) run_.anchor(time_, std::max(time_, run_.first_entry() * unit_) * 1e-3);
      run_.gram().renew(0, true);
      const auto gram = [&](Index row) { return run_.gram().gram_column(row); };
      const double start = time_;
      anchored = follow_piece(piece_.start(state_, gram, 3 * usual_length_ + 1e-6 * start));
      usual_length_ += (time_ - start - usual_length_) / 4;
    }
    return run_.finish(*reason_, 0, end_, complete_);
  }

 private:
  // Returns whether the anchor still holds.
  bool follow_piece(double valid) {
    const double start = time_, distance = run_.dynamics().distance_from_anchor();
    const bool checks_residual = run_.limits().residual >= 0 || run_.limits().has_noise_rule();
    const double speed = run_.dynamics().residual_norm(0);  // bounds g, for a gain of 1
    active_noise_ = kCrossing * (1 + state_.x.cwiseAbs().maxCoeff()) / state_.kappa;
    // Over a very long piece the rounding of g would add up, so look now and then whether it is
    // over.
    const double longest = 1e3 * std::max(start, run_.first_entry() * unit_);
    double u = 0;
    bool anchored = true;
    for (bool at_mark = false;;) {
      run_.problem().runtime().poll();
      piece_.look_at(u);
      travel_ = u * speed;
      const double safe = std::max(safe_step(), 4 * kEpsilon * u);
      if (!crossing_.empty() || at_mark || !anchored) {
        move_to(start, u);
        const bool event = !crossing_.empty();
        if (event) switch_rows();
        if (event || at_mark) record(at_mark, event);
        if (event || !anchored || reason_) return anchored;
      }
      if (u >= valid) {
        move_to(start, u);
        return true;
      }
      if (u >= longest) {
        move_to(start, u);
        if (run_.at_rest(time_)) {
          record(false, false);
          complete_ = true;
          reason_ = reason_.value_or(run_.natural_end());
        }
        return true;
      }
      const double to_mark = std::max(0.0, marks_.back() * unit_ - start - u);
      double step = std::min({safe, to_mark, longest, valid * (1 + 1e-9) - u}),
             drift_rate = distance + piece_.movement(u + step);
      while (!run_.watch().covers(step, drift_rate)) {
        anchored = false;
        step = std::max({step / 2, run_.watch().time_left(drift_rate), 0.0}) * (1 - 1e-9);
        drift_rate = distance + piece_.movement(u + step);
        if (step < 1e-300) break;
      }
      run_.watch().advance(step, drift_rate);
      at_mark = step == to_mark;
      if (checks_residual && rule_holds(start, u + step)) {
        stop_between(start, u, u + step);
        return true;
      }
      u += step;
    }
  }

  // The longest step in which nothing crosses. Rows that have just crossed go to crossing_.
  // A row counts as across only when it is past its bound by the noise, so none can chatter.
  double safe_step() {
    crossing_.clear();
    double step = kInfinity;
    bool crossed = false;
    const auto limit = [&](Index row, double gap, double closing, double curvature, double noise) {
      crossed = crossed || gap <= -noise / 2;
      if (gap <= -noise / 2 || (gap <= 16 * noise && closing > 0)) crossing_.push_back(row);
      gap = std::max(gap + noise, 0.0);
      if (std::isfinite(step) && step * (closing + curvature * step / 2) <= gap) return;
      const double root = std::sqrt(closing * closing + 2 * curvature * gap);
      if (closing > 0) {
        step = std::min(step, 2 * gap / (closing + root));
      } else if (curvature > 0) {
        step = std::min(step, (root - closing) / curvature);
      }
    };
    for (Index row = 0; row < state_.rows(); ++row) {
      const auto [value, slope, curvature] = piece_.approach(row);
      if (piece_.is_active(row)) {
        limit(row, sign(row) * value, -sign(row) * slope, curvature, active_noise_);
      } else {
        const double noise = kCrossing * (1 + travel_ * run_.gain(row));
        limit(row, 1 - value, slope, curvature, noise);
        if (!state_.positive) limit(row, 1 + value, -slope, curvature, noise);
      }
    }
    if (!crossed) crossing_.clear();  // those were only close
    return step;
  }

  // An active row's z stays at the bound it came in through.
  double sign(Index row) const { return state_.z(row, 0) > 0 ? 1 : -1; }

  void move_to(double start, double u) {
    piece_.write(u, state_);
    time_ = start + u;
    for (const Index row : state_.active) {
      if (sign(row) * state_.x(row, 0) < 0) state_.x(row, 0) = 0;
    }
  }

  void switch_rows() {
    Indices& active = state_.active;
    for (const Index row : crossing_) {
      state_.z(row, 0) = sign(row);
      state_.x(row, 0) = 0;
      const auto at = std::lower_bound(active.begin(), active.end(), row);
      if (piece_.is_active(row)) {
        active.erase(at);
      } else {
        active.insert(at, row);
      }
    }
    run_.gram().admit_active();
  }

  void record(bool at_mark, bool event) {
    const double callers_time = at_mark ? marks_.back() : std::min(time_ / unit_, marks_.back());
    reason_ = run_.record(callers_time);
    while (!marks_.empty() && marks_.back() <= callers_time) marks_.pop_back();
    if (event) run_.problem().runtime().set_done(++events_);
    if (!reason_ && events_ >= run_.limits().steps) reason_ = StopReason::kMaxSteps;
    if (!reason_ && marks_.empty()) reason_ = end_reason_;
  }

  bool rule_holds(double start, double u) {
    move_to(start, u);
    return run_.residual_rule(time_).has_value();
  }

  void stop_between(double start, double before, double after) {
    while (after - before > 1e-13 * (start + after)) {
      const double middle = (before + after) / 2;
      (rule_holds(start, middle) ? after : before) = middle;
    }
    // A hair further, so that the rule also holds after the caller's own rounding.
    if (!rule_holds(start, after + 1e-11 * (start + after))) move_to(start, after);
    record(false, false);
  }

  static constexpr double kCrossing = 64 * kEpsilon;
  BregmanRun& run_;
  BregmanState& state_;
  FlowPiece piece_;
  double unit_, time_ = 0, end_ = 0, travel_ = 0, active_noise_ = 0, usual_length_ = 0;
  StopReason end_reason_ = StopReason::kTMax;
  std::optional<StopReason> reason_;
  std::vector<double> marks_;  // the caller's times still to record, the next one last
  Indices crossing_;
  Index events_ = 0;
  bool complete_ = false;
};

}  // namespace detail

SPARSEPATH_DEFINITION BregmanPath linearized_iss_path(const Design& design, const ConstVector& y,
                                                      const Limits& limits,
                                                      const BregmanOptions& options,
                                                      Runtime& runtime, const Model& model) {
  require(model.loss == Loss::kSquared && model.groups.empty() && options.steps.empty(),
          "the flow needs squared loss, no groups and no step");
  Problem problem(design, y, model, runtime);
  BregmanRun run(problem, limits, options);
  if (!std::isfinite(run.first_entry())) return run.finish_empty();
  return detail::Flow(run, options).run();
}

SPARSEPATH_DEFINITION std::pair<VectorXd, VectorXd> replay_flow(const MatrixXd& gram,
                                                                const VectorXd& targets,
                                                                const VectorXd& x, double kappa,
                                                                double time) {
  const VectorXd gradient = targets - gram * x;
  BregmanState state{x, x, gradient, VectorXd::Zero(x.size()), {}, Indices(x.size()), kappa, false};
  std::iota(state.active.begin(), state.active.end(), 0);
  FlowPiece piece;
  piece.start(state, [&](Index row) { return &gram(0, row); }, time);
  piece.write(time, state);
  return {state.x, state.integral};
}

}  // namespace sparsepath
