// Many iterations at once. While no sign changes, the iteration for squared loss without groups is
// linear, and has a closed form as the flow does. So its cost follows its events, and not the
// condition number of the active columns.
#pragma once

#include "sparsepath/solvers/bregman/ends.hpp"
#include "sparsepath/solvers/bregman/flow_piece.hpp"

namespace sparsepath {

class Leap {
 public:
  Leap(BregmanRun& run, const StopRule& rule) : run_(run), state_(run.state()), rule_(rule) {}

  // The closed form costs about as much as this many iterations, so it waits for as many.
  static double price(Index active) { return 128 + 12 * static_cast<double>(active); }

  // Call this when a sign, the step or the watched rows have changed.
  void forget() {
    started_ = false;
    steps_ = 0;
  }
  // Call this after any other plain iteration.
  void count_step() { ++steps_; }

  // Takes up to `most` steps, as many as provably hold no event and meet no rule before the last.
  // Returns their number.
  double take(double step, double most) {
    if (!started_ && !start(step)) return 0;
    const double now = steps_ * step;
    piece_.look_at(now);
    double time = std::min(most * step, piece_.safe_time(0, crossing_));
    if (rule_.has_noise_rule()) time = std::min(time, piece_.time_above(rule_.correlation));
    if (rule_.residual >= 0) time = std::min(time, time_above_residual());
    const double drift_rate = distance_ + piece_.movement(now + time);
    const double steps = std::floor(std::min(time, run_.watch().time_left(drift_rate)) / step);
    if (!(steps >= 1)) return 0;
    steps_ += steps;
    piece_.write(steps_ * step, state_);
    run_.watch().advance(steps * step, drift_rate);
    run_.gram().renew(0, false);
    // The rounding of the starting gradient adds up, so a piece does not last for ever.
    if (steps_ > kLongest * waited_) {
      waited_ = steps_;
      started_ = false;
    }
    return steps;
  }

 private:
  static constexpr double kLongest = 1024;

  bool start(double step) {
    if (steps_ < price(length(state_.active))) return false;
    piece_.start(state_, [&](Index row) { return run_.gram().gram_column(row); }, kInfinity, step);
    distance_ = run_.gram().distance_from_anchor();
    waited_ = std::exchange(steps_, 0);
    started_ = piece_.stable();
    return started_;
  }

  // |r|^2 falls at a rate of at most 2 kappa |g_A|^2, and |g_A| never grows.
  double time_above_residual() {
    double squares = 0;
    for (const Index row : state_.active) squares += std::pow(state_.g(row, 0), 2);
    const double norm = run_.gram().residual_norm(kInfinity);
    return (norm - rule_.residual) * (norm + rule_.residual) / (2 * state_.kappa * squares);
  }

  BregmanRun& run_;
  BregmanState& state_;
  const StopRule& rule_;
  FlowPiece piece_;
  Indices crossing_;
  bool started_ = false;
  double steps_ = 0;  // since the piece started, or else since the last change
  double waited_ = 0, distance_ = 0;
};

}  // namespace sparsepath
