// The caller's times at which a Bregman path is recorded whatever happens, and at which it ends.
#pragma once

#include "sparsepath/model/options.hpp"

namespace sparsepath {

class Timetable {
 public:
  // The default times are evenly spaced in log t from `first_entry`. `count_ends_at` is the time
  // at which the steps run out, if that is known. Only a path with no rule at all gets a horizon
  // that was not asked for, and that is at least 100 steps of `first_step`.
  Timetable(const Limits& limits, const BregmanOptions& options, double first_entry,
            double first_step = 0, double count_ends_at = kInfinity)
      : given_(options.times), first_entry_(first_entry), end_(limits.t_max.value_or(kInfinity)) {
    if (!given_.empty() && given_.back() < end_) {
      end_ = given_.back();
      reason_ = StopReason::kTimes;
    }
    if (!limits.depend_on_data() && !limits.max_steps && std::min(end_, count_ends_at) == kInfinity)
      end_ = kDefaultSpan * std::max(first_entry, first_step);
    const double last = std::min(end_, count_ends_at);
    span_ = std::isfinite(last) ? std::max(last / first_entry, 1.0) : kDefaultSpan;
    most_ = !given_.empty() ? length(given_) : std::isfinite(last) ? kIntervals : kNever;
    next_ = time_of(0);
  }

  double end() const { return end_; }  // infinite if only another rule ends the path
  StopReason reason() const { return reason_; }
  bool has_given_times() const { return !given_.empty(); }

  // The first time that has not been passed; at most end().
  double next() const { return next_; }
  void pass_until(double time) {
    while (next_ <= time && passed_ < most_) next_ = time_of(++passed_);
  }

 private:
  static constexpr double kDefaultSpan = 100;
  static constexpr Index kIntervals = 99;

  double time_of(Index k) const {
    if (k == most_) return end_;
    if (has_given_times()) return std::min(end_, given_[k]);
    return std::min(end_, first_entry_ * std::pow(span_, static_cast<double>(k) / kIntervals));
  }

  const std::vector<double>& given_;
  double first_entry_, end_, span_, next_;
  StopReason reason_ = StopReason::kTMax;
  Index passed_ = 0, most_;
};

}  // namespace sparsepath
