// The linearized Bregman iteration: z <- z + step X'r / n, then b = kappa shrink(z). These are the
// plain recursion's iterates, computed on the live and nearly live columns only.
#pragma once

#include <sstream>

#include "sparsepath/solvers/bregman/run.hpp"
#include "sparsepath/solvers/bregman/steps.hpp"

namespace sparsepath {

inline constexpr double kMostIterations = 1e8;

namespace detail {

[[noreturn]] inline void refuse_length(double iterations) {
  std::ostringstream message;
  message << "this request needs " << iterations << " iterations, and the limit is "
          << kMostIterations
          << ": lower kappa, t_max or times, raise step, set max_steps, or use linearized_iss_path";
  throw std::invalid_argument(message.str());
}

[[noreturn]] inline void refuse_step(BregmanRun& run, double step, Index iteration) {
  std::ostringstream message;
  message << "step=" << step << " makes the iteration unstable (the loss rose at iteration "
          << iteration << "); step=" << safe_step(run.problem(), run.callers_kappa())
          << " is safe for kappa=" << run.callers_kappa();
  throw std::invalid_argument(message.str());
}

}  // namespace detail

SPARSEPATH_DEFINITION BregmanPath lb_path(const Design& design, const ConstVector& y,
                                          const Limits& limits, const BregmanOptions& options,
                                          Runtime& runtime, const Model& model) {
  Problem problem(design, y, model, runtime);
  BregmanRun run(problem, limits, options);
  if (!std::isfinite(run.first_entry())) return run.finish_empty();
  BregmanState& state = run.state;
  const Clock clock(options.steps.empty() ? std::vector{safe_step(problem, run.callers_kappa())}
                                          : options.steps);

  const double counted = std::min(
      clock.iterations(), limits.max_steps ? static_cast<double>(*limits.max_steps) : kInfinity);
  auto [end_time, end_reason] = run.horizon(options, std::isfinite(counted), clock.step(0));
  const double timed =
      end_time > clock.time(static_cast<Index>(clock.uniform() ? 0 : counted)) && !clock.uniform()
          ? kInfinity
          : clock.iterate_at(end_time);
  if (counted < timed) end_reason = StopReason::kMaxSteps;
  if (std::min(counted, timed) > kMostIterations) detail::refuse_length(std::min(counted, timed));
  const auto last = static_cast<Index>(std::min(counted, timed));
  if (counted < timed) end_time = clock.time(last);
  Indices marks;  // the iterates to record whatever happens, the next one last
  for (const double time : run.times_to_record(options, end_time)) {
    marks.push_back(
        static_cast<Index>(std::min(clock.iterate_at(time), static_cast<double>(last))));
  }
  marks.push_back(last);
  std::reverse(marks.begin(), marks.end());

  const double unit = problem.time_unit();
  const bool checks_residual = limits.max_residual_norm || limits.noise_std;
  std::optional<StopReason> reason = run.record(0);
  Index k = 0;
  for (Index round = 0; !reason && k < last; ++round) {
    while (marks.back() <= k) marks.pop_back();
    const double step = clock.step(k) * unit;
    double drift_rate = round > 0 ? run.dynamics().distance_from_anchor() : 0;
    if (round == 0 || !run.watch().covers(step, drift_rate)) {
      run.anchor(clock.time(k) * unit, step);
      drift_rate = 0;
    }
    if (round % 32 == 0) {
      runtime.set_done(k);
      runtime.poll();
      if (clock.uniform() && problem.squared()) {  // jump over a stall
        const double jump =
            std::min({state.stalled_steps(step), static_cast<double>(marks.back() - k - 1),
                      std::floor(run.watch().time_left(drift_rate) / step) - 1});
        if (jump >= 1) {
          state.coast(jump * step);
          run.watch().advance(jump * step, drift_rate);
          k += static_cast<Index>(jump);
          if (jump >= 32) round += 31;  // look again at once
        }
      }
    }
    const bool changed = state.iterate(step);
    run.watch().advance(step, drift_rate);
    if (!run.dynamics().renew(step, changed)) detail::refuse_step(run, clock.step(k), k + 1);
    ++k;
    if (changed || k == marks.back() ||
        (checks_residual && run.residual_rule(clock.time(k) * unit))) {
      reason = run.record(clock.time(k));
    }
  }
  runtime.set_done(k);
  return run.finish(reason.value_or(end_reason), clock.step(0), end_time);
}

SPARSEPATH_DEFINITION std::pair<VectorXd, VectorXd> replay_iterations(
    const MatrixXd& gram, const VectorXd& targets, const VectorXd& x, Indices block_starts,
    double kappa, const std::vector<double>& steps, Index count, Runtime& runtime) {
  const Clock clock(steps);
  BregmanState state{x, x, x, VectorXd::Zero(x.size()), std::move(block_starts), {}, kappa, false};
  state.for_blocks([&](Index first, Index size) {
    state.z.middleRows(first, size) *= 1 / kappa + 1 / x.segment(first, size).norm();
  });
  for (Index k = 0; k < count && x.size() > 0; ++k) {
    if (k % 64 == 0) runtime.poll();
    state.g = targets;
    state.g.col(0).noalias() -= gram * state.x.col(0);
    state.iterate(clock.step(k));
  }
  return {state.x, state.integral};
}

}  // namespace sparsepath
