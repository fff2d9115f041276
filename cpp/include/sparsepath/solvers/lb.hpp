// The linearized Bregman iteration: z <- z + step X'r / n, then b = kappa shrink(z). These are the
// plain recursion's iterates, computed on the live and nearly live columns only.
#pragma once

#include <sstream>

#include "sparsepath/solvers/bregman/clock.hpp"
#include "sparsepath/solvers/bregman/leap.hpp"
#include "sparsepath/solvers/bregman/steps.hpp"
#include "sparsepath/solvers/bregman/timetable.hpp"

namespace sparsepath {

namespace detail {

class Iteration {
 public:
  Iteration(BregmanRun& run, BregmanEnds& ends, const Limits& limits, const BregmanOptions& options)
      : run_(run),
        ends_(ends),
        state_(run.state()),
        unit_(run.problem().time_unit()),
        has_data_rule_(limits.depend_on_data()),
        adapts_(options.steps.empty()),
        default_step_(run),
        clock_(adapts_ ? std::vector{default_step_.at(0, true)} : options.steps),
        most_steps_(std::min(clock_.most_iterations(), ends.rule().steps)),
        timetable_(limits, options, run.first_entry(), clock_.step(),
                   most_steps_ < kNever && !adapts_ ? clock_.time_of(most_steps_) : kInfinity),
        leap_(run, ends.rule()),
        next_review_(run.first_entry()) {
    const double longest = adapts_ ? default_step_.stable() : clock_.step();
    const double needed = std::min(steps_left(), std::floor(timetable_.end() / longest));
    if (!has_data_rule_ && !clock_.listed() && needed > kMostRounds) {
      refuse("this request needs ", needed, " iterations, and the limit is ", kMostRounds,
             ": lower kappa, t_max or times, raise step, or use linearized_iss_path");
    }
  }

  // Each round is one iteration, or a jump over many in which the support stays the same.
  BregmanPath run() {
    if (plan().iterates_matrix_free(0, 0)) run_.go_matrix_free();
    run_.anchor(0, step());
    bool changed = false;
    for (Index round = 0, next_look = 0;; ++round) {
      if (clock_.time() >= next_review_) {
        review(round);
      } else if ((round - reviewed_) % kPatience == 0 && round > reviewed_) {
        look_for_end(false);  // leaps are not getting anywhere
      }
      if (const auto reason = record_if_due(changed)) {
        run_.problem().runtime().set_done(clock_.iteration());
        run_.result().steps = clock_.runs();
        return run_.finish(*reason, complete_, timetable_.end());
      }
      double jumped = 0;
      if (round >= next_look) {
        check_in(round);
        jumped = jump();
        next_look = round + (jumped >= kLookEvery ? 1 : kLookEvery);
      }
      changed = jumped == 0 && iterate();
      clock_.advance(std::max(jumped, 1.0));
      timetable_.pass_until(clock_.time() * (1 - tolerance::kSameIterate));
    }
  }

 private:
  static constexpr double kMostRounds = 1e8;
  static constexpr Index kLookEvery = 32;
  static constexpr Index kPatience = 65536;  // rounds, before asking whether waiting can help
  static constexpr double kReviewFactor = 1.1892071150027210;  // four for each doubling of t

  // Idle columns inherit the gradient that a stall leaves on the active ones, magnified.
  static constexpr double kRestMargin = 8;

  static constexpr Index kCoefsForEachTime = 1024;

  template <class... Parts>
  [[noreturn]] static void refuse(const Parts&... parts) {
    std::ostringstream message;
    (message << ... << parts);
    throw std::invalid_argument(message.str());
  }

  Plan plan() { return {run_.problem().original(), run_.problem().runtime()}; }
  double time() const { return clock_.time() * unit_; }
  double step() const { return clock_.step() * unit_; }
  double steps_left() const { return static_cast<double>(most_steps_ - clock_.iteration()); }

  void check_in(Index round) {
    run_.problem().runtime().set_done(clock_.iteration());
    run_.problem().runtime().poll();
    if (static_cast<double>(round) > kMostRounds) {
      refuse("no stopping rule was met in ", kMostRounds,
             " iterations, which is the limit; by t=", clock_.time(), " the model had ",
             state_.active.size(), " columns and residual norm ",
             run_.dynamics().residual_norm(kInfinity) * run_.problem().scale().unit,
             ": loosen the rule, lower kappa, or set t_max or max_steps");
    }
  }

  // Now and then the default step is chosen anew. And a rule on the data may never be met, so this
  // also looks whether the path is over.
  void review(Index round) {
    next_review_ = kReviewFactor * clock_.time();
    reviewed_ = round;
    if (adapts_)
      change_step(default_step_.at(clock_.time(), std::exchange(support_changed_, false)));
    look_for_end(leaps());
    const bool endless = timetable_.end() == kInfinity && most_steps_ == kNever;
    if (has_data_rule_ && !natural_end_ && endless && round >= kPatience)
      natural_end_ = ends_.hopeless();
  }

  // Only leaps can follow a gradient that one step would lose in the rounding of z.
  void look_for_end(bool leaping) {
    if (!has_data_rule_) return;
    natural_end_ = ends_.exhausted(time(), leaping ? 0 : kRestMargin * state_.resolution(step()));
    // Beyond this many steps, one more no longer changes the time.
    if (!natural_end_ && static_cast<double>(clock_.iteration()) * kEpsilon > 1)
      natural_end_ = StopReason::kPrecision;
    complete_ = natural_end_ && BregmanEnds::is_rest(*natural_end_);
  }

  void change_step(double step) {
    if (step != clock_.step()) leap_.forget();
    clock_.change_step(step);
  }

  std::optional<StopReason> record_if_due(bool support_changed) {
    const bool out_of_steps = steps_left() == 0;
    const bool due = wants_point(support_changed) || out_of_steps || natural_end_;
    if (!due && !(has_data_rule_ && ends_.reached(time()))) return std::nullopt;
    const Index nonzeros = clock_.iteration() > 0 ? run_.record(clock_.time()) : 0;
    if (const auto reason = ends_.reached(time(), {nonzeros})) return reason;
    if (out_of_steps) return StopReason::kMaxSteps;
    if (!clock_.has_step_until(timetable_.end())) return timetable_.reason();
    return natural_end_;
  }

  // A matrix-free path has too many changes of support to record, and may have such large models
  // that it skips some of the default times too.
  bool wants_point(bool support_changed) {
    const bool timed = !clock_.has_step_until(timetable_.next());
    if (!run_.matrix_free()) return support_changed || timed;
    const Index size = length(state_.active);
    const Index columns =
        ceil_div(size + length(run_.problem().included()), run_.problem().original().parts());
    if (support_changed && columns >= ends_.rule().nonzeros) return true;
    if (!timed) return false;
    if (timetable_.has_given_times() || !clock_.has_step_until(timetable_.end())) return true;
    allowance_ += kCoefsForEachTime;
    if (allowance_ < size) return false;
    allowance_ -= size;
    return true;
  }

  // One plain iteration. Returns whether a sign changed.
  bool iterate() {
    double drift_rate = run_.dynamics().distance_from_anchor();
    if (!run_.watch().covers(step(), drift_rate)) {
      run_.anchor(time(), step());
      leap_.forget();
      drift_rate = 0;
    }
    bool changed = try_step();
    while (adapts_ && default_step_.overshot()) {
      run_.problem().runtime().poll();
      run_.keep_active();
      run_.dynamics().undo(step());
      change_step(default_step_.shorter_than(clock_.step()));
      changed = try_step();
    }
    if (!adapts_ && run_.dynamics().loss_rose()) {
      const double kappa = run_.result().kappa;
      refuse("step=", clock_.step(), " makes the iteration unstable (the loss rose at iteration ",
             clock_.iteration() + 1, "); step=", safe_step(run_.problem(), kappa),
             " is safe for kappa=", kappa, ", and so is leaving step out");
    }
    run_.watch().advance(step(), drift_rate);
    changed ? leap_.forget() : leap_.count_step();
    support_changed_ = support_changed_ || changed;
    return changed;
  }
  bool try_step() {
    const bool changed = state_.iterate(step());
    if (changed && run_.has_gram() &&
        plan().iterates_matrix_free(state_.rows(), run_.gram().ever_active())) {
      state_.undo(step());
      run_.keep_active();
      run_.go_matrix_free();
      run_.anchor(time(), step());
      return try_step();
    }
    run_.dynamics().renew(step(), changed);
    return changed;
  }

  // Skips iterations in which nothing happens, and returns their number.
  double jump() {
    const double most = std::min({steps_left(), clock_.steps_until(timetable_.next()),
                                  clock_.steps_until(next_review_) + 1});
    if (clock_.listed() || most < 1) return 0;
    if (stalled()) {
      const double drift_rate = run_.dynamics().distance_from_anchor();
      const double time = std::min(state_.time_to_entry(), run_.watch().time_left(drift_rate));
      const double steps = std::min(most, std::floor(time / step()) - 1);
      if (steps < 1) return 0;
      run_.dynamics().coast(steps * step());
      run_.watch().advance(steps * step(), drift_rate);
      leap_.forget();
      return steps;
    }
    return leaps() ? leap_.take(step(), most) : 0;
  }

  bool leaps() const { return !clock_.listed() && run_.has_gram() && state_.block_starts.empty(); }

  // A leap adds up steps that one by one would be lost in the rounding of z, so where there are
  // leaps only the gradient's own rounding makes a stall.
  bool stalled() {
    if (!state_.stalled(step())) return false;
    if (!leaps()) return run_.dynamics().unshrunk_gradient() <= state_.resolution(step());
    const double terms = run_.problem().scale().norm + run_.dynamics().coef_norm();
    return state_.settled(
        [&](Index row) { return 2 * kEpsilon * terms * state_.score_scales(row); });
  }

  BregmanRun& run_;
  BregmanEnds& ends_;
  BregmanState& state_;
  double unit_;
  bool has_data_rule_, adapts_;
  DefaultStep default_step_;
  Clock clock_;
  Index most_steps_;
  Timetable timetable_;
  Leap leap_;
  double next_review_;
  Index reviewed_ = 0;  // the round of the last review
  std::optional<StopReason> natural_end_;
  bool complete_ = false;
  Index allowance_ = 0;           // of coefficients that default times may still record
  bool support_changed_ = false;  // since the last review
};

}  // namespace detail

SPARSEPATH_DEFINITION BregmanPath lb_path(const Design& design, const ConstBlock& y,
                                          const Limits& limits, const BregmanOptions& options,
                                          Runtime& runtime, const Model& model) {
  return solve_bregman<detail::Iteration>(design, y, limits, options, runtime, model);
}

SPARSEPATH_DEFINITION std::pair<VectorXd, VectorXd> replay_iterations(
    const MatrixXd& gram, const VectorXd& targets, const VectorXd& x, const VectorXd& bounds,
    Indices block_starts, double kappa, const StepRuns& steps, Runtime& runtime) {
  BregmanState state(x, targets - gram * x, bounds, std::move(block_starts), kappa);
  FlowPiece piece;
  for (Index run = 0; run < length(steps.sizes); ++run) {
    const double step = steps.sizes[run];
    for (Index done = 0; done < steps.counts[run];) {
      const auto left = static_cast<double>(steps.counts[run] - done);
      if (done % 64 == 0) runtime.poll();
      const bool tries = done == 0 && state.block_starts.empty() && left > Leap::price(x.size());
      if (tries) piece.start(state, [&](Index row) { return &gram(0, row); }, kInfinity, step);
      if (tries && piece.stable()) {
        piece.write(left * step, state);
        done = steps.counts[run];
      } else if (done % 64 == 0 && state.stalled(step)) {
        state.coast(left * step);
        done = steps.counts[run];
      } else {
        state.iterate(step);
        ++done;
      }
      state.g = targets;
      state.g.col(0).noalias() -= gram * state.x.col(0);
    }
  }
  return {state.x, state.integral};
}

}  // namespace sparsepath
