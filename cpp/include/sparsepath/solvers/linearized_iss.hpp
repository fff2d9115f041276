// The linearized inverse scale space flow, z' = X'r / n with b = kappa shrink(z), piece by piece.
// A piece ends when some |z_j| crosses its bound.
#pragma once

#include "sparsepath/solvers/bregman/ends.hpp"
#include "sparsepath/solvers/bregman/flow_piece.hpp"
#include "sparsepath/solvers/bregman/timetable.hpp"

namespace sparsepath {

namespace detail {

class Flow {
 public:
  Flow(BregmanRun& run, BregmanEnds& ends, const Limits& limits, const BregmanOptions& options)
      : run_(run),
        ends_(ends),
        state_(run.state()),
        timetable_(limits, options, run.first_entry()),
        unit_(run.problem().time_unit()),
        first_entry_(run.first_entry() * unit_),
        quiet_factor_(std::isfinite(timetable_.end()) ? kQuietBeforeHorizon : kQuiet),
        next_look_(quiet_factor_ * first_entry_) {}

  BregmanPath run() {
    timetable_.pass_until(0);
    if (timetable_.end() == 0) reason_ = timetable_.reason();
    double usual_length = first_entry_;
    for (bool anchored = false; !reason_;) {
      if (!anchored) run_.anchor(time_, kShortestAnchor * std::max(time_, first_entry_));
      run_.gram().renew(0, true);
      const auto gram = [&](Index row) { return run_.gram().gram_column(row); };
      const double start = time_, wanted = 3 * usual_length + kShortestPiece * start;
      anchored = follow_piece(piece_.start(state_, gram, wanted));
      usual_length += (time_ - start - usual_length) / 4;
    }
    return run_.finish(*reason_, complete_, timetable_.end());
  }

 private:
  // Once no event has come for this multiple of the time so far, look whether the flow is at rest.
  // One that has a horizon is in less of a hurry, and so still gets to any that is near.
  static constexpr double kQuiet = 4, kQuietBeforeHorizon = 1000;
  // As shares of the time so far, so that time always advances.
  static constexpr double kShortestAnchor = 0x1p-10, kShortestPiece = 0x1p-20;

  // Follows the piece to an event, for as long as it is `valid`, or to the end of the anchor.
  // Returns whether the anchor still holds.
  bool follow_piece(double valid) {
    const double start = time_, distance = run_.dynamics().distance_from_anchor();
    const bool checks_residual = ends_.rule().residual >= 0 || ends_.rule().has_noise_rule();
    const double speed = run_.dynamics().residual_norm(0);  // bounds g, for a score scale of 1
    const double length = std::min(valid, next_look_ - start);
    double u = 0;
    for (bool anchored = true, at_mark = false, at_end = false;;) {
      run_.problem().runtime().poll();
      piece_.look_at(u);
      const double safe = std::max(piece_.safe_time(u * speed, crossing_), 4 * kEpsilon * u);
      const bool event = !crossing_.empty();
      if (event || at_mark || at_end || !anchored) {
        move_to(start, u);
        const bool looks = at_end && length < valid;
        if ((event || looks) && comes_to_rest()) return true;
        if (event) switch_rows();
        if (event || looks) next_look_ = (event ? quiet_factor_ : kQuiet) * time_;
        if (event || at_mark) record(at_mark, event);
        if (event || at_end || !anchored || reason_) return anchored;
      }
      const double to_mark = std::max(0.0, timetable_.next() * unit_ - start - u);
      const double to_end = std::max(0.0, length - u);
      double step = std::min({safe, to_mark, to_end});
      double drift_rate = distance + piece_.movement(u + step);
      while (!run_.watch().covers(step, drift_rate) && std::isnormal(step)) {
        anchored = false;
        step = std::max({step / 2, run_.watch().time_left(drift_rate), 0.0}) *
               (1 - tolerance::kSameKnot);
        drift_rate = distance + piece_.movement(u + step);
      }
      run_.watch().advance(step, drift_rate);
      at_mark = step == to_mark;
      at_end = step == to_end;
      if (checks_residual && rule_holds(start, u + step)) {
        stop_between(start, u, u + step);
        return true;
      }
      u += step;
    }
  }

  // Ends the flow here if only rounding is left to move it. Times that were asked for are still
  // recorded.
  bool comes_to_rest() {
    const auto end = ends_.exhausted(time_);
    if (!end) return false;
    record(false, false);
    complete_ = BregmanEnds::is_rest(*end);
    while (!reason_ && complete_ && timetable_.has_given_times()) {
      state_.coast(timetable_.next() * unit_ - time_);
      time_ = timetable_.next() * unit_;
      record(true, false);
    }
    reason_ = reason_.value_or(*end);
    return true;
  }

  void move_to(double start, double u) {
    piece_.write(u, state_);
    time_ = start + u;
    for (const Index row : state_.active) {
      if (state_.sign(row) * state_.x(row, 0) < 0) state_.x(row, 0) = 0;
    }
  }

  void switch_rows() {
    Indices& active = state_.active;
    for (const Index row : crossing_) {
      state_.z(row, 0) = state_.sign(row) * state_.bounds(row);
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
    const double mark = timetable_.next(), time = at_mark ? mark : std::min(time_ / unit_, mark);
    if (event) run_.problem().runtime().set_done(++events_);
    reason_ = ends_.reached(time_, {run_.record(time), kInfinity, events_});
    timetable_.pass_until(time);
    if (!reason_ && time == timetable_.end()) reason_ = timetable_.reason();
  }

  bool rule_holds(double start, double u) {
    move_to(start, u);
    return ends_.reached(time_).has_value();
  }

  void stop_between(double start, double before, double after) {
    while (after - before > tolerance::kSameIterate * (start + after)) {
      const double middle = (before + after) / 2;
      (rule_holds(start, middle) ? after : before) = middle;
    }
    // A hair further, so that the rule also holds after the caller's own rounding.
    if (!rule_holds(start, after + 100 * tolerance::kSameIterate * (start + after)))
      move_to(start, after);
    record(false, false);
  }

  BregmanRun& run_;
  BregmanEnds& ends_;
  BregmanState& state_;
  Timetable timetable_;
  FlowPiece piece_;
  double unit_, first_entry_, quiet_factor_, next_look_, time_ = 0;
  std::optional<StopReason> reason_;
  Indices crossing_;
  Index events_ = 0;
  bool complete_ = false;
};

}  // namespace detail

SPARSEPATH_DEFINITION BregmanPath linearized_iss_path(const Design& design, const ConstBlock& y,
                                                      const Limits& limits,
                                                      const BregmanOptions& options,
                                                      Runtime& runtime, const Model& model) {
  require(model.loss == Loss::kSquared && design.parts() == 1 && model.groups.empty() &&
              options.steps.empty(),
          "the flow needs real data, squared loss, no groups and no step");
  return solve_bregman<detail::Flow>(design, y, limits, options, runtime, model);
}

SPARSEPATH_DEFINITION std::pair<VectorXd, VectorXd> replay_flow(const MatrixXd& gram,
                                                                const VectorXd& targets,
                                                                const VectorXd& x, double kappa,
                                                                double time) {
  BregmanState state(x, targets - gram * x, VectorXd::Ones(x.size()), {}, kappa);
  FlowPiece piece;
  piece.start(state, [&](Index row) { return &gram(0, row); }, time);
  piece.write(time, state);
  return {state.x, state.integral};
}

}  // namespace sparsepath
