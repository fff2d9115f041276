// The iteration's steps, and the times they add up to.
#pragma once

#include <numeric>

#include "sparsepath/model/results.hpp"
#include "sparsepath/tolerances.hpp"

namespace sparsepath {

class Clock {
 public:
  // One step for all iterations, or one for each.
  explicit Clock(std::vector<double> steps) : steps_(std::move(steps)), step_(steps_.at(0)) {
    for (const double step : steps_) require(step > 0 && step < kInfinity, "step must be positive");
  }

  bool listed() const { return steps_.size() > 1; }
  Index most_iterations() const { return listed() ? length(steps_) : kNever; }
  // The time after this many iterations, or after all that there are.
  double time_of(Index iteration) const {
    if (!listed()) return static_cast<double>(iteration) * step_;
    return std::accumulate(steps_.begin(), steps_.begin() + std::min(iteration, length(steps_)),
                           0.0);
  }

  Index iteration() const { return iteration_; }
  double step() const { return step_; }
  double time() const { return run_start_ + in_run_ * step_; }

  // How many more steps of this size end by that time, and whether one does. A step that misses it
  // by rounding counts.
  double steps_until(double time) const {
    return std::floor((time * (1 + tolerance::kSameIterate) - run_start_) / step_) - in_run_;
  }
  bool has_step_until(double time) const {
    return run_start_ + (in_run_ + 1) * step_ <= time * (1 + tolerance::kSameIterate);
  }

  // A list of steps is taken one at a time.
  void advance(double steps) {
    iteration_ += static_cast<Index>(steps);
    in_run_ += steps;
    if (listed() && iteration_ < length(steps_)) start_run(steps_[iteration_]);
  }
  void change_step(double step) {
    if (step != step_) start_run(step);
  }

  // The steps so far. The last run has the size of the next step, and may be empty.
  StepRuns runs() const {
    StepRuns all = past_;
    all.append(step_, in_run_);
    return all;
  }

 private:
  void start_run(double step) {
    if (in_run_ > 0) past_.append(step_, in_run_);
    run_start_ = time();
    in_run_ = 0;
    step_ = step;
  }

  std::vector<double> steps_;
  StepRuns past_;
  double step_, run_start_ = 0, in_run_ = 0;  // of the present run of equal steps
  Index iteration_ = 0;
};

}  // namespace sparsepath
