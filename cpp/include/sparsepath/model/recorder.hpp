// Builds a Path point by point, in time and space that follow its non-zeros.
#pragma once

#include "sparsepath/model/results.hpp"

namespace sparsepath {

class Recorder {
 public:
  Recorder(Index features, Index outputs) : place_(features, kAbsent) { path_.outputs = outputs; }

  Path& path() { return path_; }
  Index size() const { return length(path_.t); }

  // Records a point, and an event for each column in which `live` differs from before. `live`
  // holds the point's support, and any column that is zero there but not just after.
  void record(double time, const Point& point, const Indices& live) {
    // Events that coincide in floating point make one knot.
    if (size() > 1 && time <= path_.t.back()) drop_points_from(size() - 1);
    follow(time, live);
    for (Index k = 0; k < length(point.support); ++k) {
      place_[point.support[k]] = static_cast<std::int32_t>(k);
    }
    for (Index v = 0; v < path_.outputs; ++v) {
      for (const Index column : sorted_) {
        const double value =
            place_[column] < 0 ? 0 : point.coef[place_[column] * path_.outputs + v];
        if (value == 0) continue;
        path_.coef.rows.push_back(static_cast<std::int32_t>(column));
        path_.coef.values.push_back(value);
      }
      path_.coef.close_column();
    }
    path_.t.push_back(time);
    path_.intercept.insert(path_.intercept.end(), point.intercept.begin(), point.intercept.end());
    path_.residual_norm.push_back(point.residual_norm);
  }
  void record(double time, const Point& point) { record(time, point, point.support); }

  // Forgets every point from number `count` on, and their events.
  void rewind(Index count) {
    drop_points_from(count);
    for (; !path_.events.empty() && path_.events.back().time > path_.t.back();
         path_.events.pop_back()) {
      const Event& event = path_.events.back();
      const auto at = std::lower_bound(sorted_.begin(), sorted_.end(), event.column);
      if (event.entered) {
        sorted_.erase(at);
      } else {
        sorted_.insert(at, event.column);
      }
      place_[event.column] = event.entered ? kAbsent : kLive;
    }
  }

  Path finish(StopReason reason, bool complete, const Runtime& runtime) {
    path_.stop_reason = reason;
    path_.complete = complete;
    path_.work = runtime.work;
    return std::move(path_);
  }

 private:
  static constexpr std::int32_t kAbsent = -3, kLeaving = -2, kLive = -1;

  void follow(double time, const Indices& live) {
    for (const Index column : sorted_) place_[column] = kLeaving;
    entering_.clear();
    for (const Index column : live) {
      if (place_[column] == kAbsent) entering_.push_back(column);
      place_[column] = kLive;
    }
    Index kept = 0;
    for (const Index column : sorted_) {
      if (place_[column] == kLive) {
        sorted_[kept++] = column;
      } else {
        path_.events.push_back({time, column, false});
        place_[column] = kAbsent;
      }
    }
    sorted_.resize(kept);
    if (size() > 0) std::sort(entering_.begin(), entering_.end());
    const bool many = size() > 0 && length(entering_) > 64;
    for (const Index column : entering_) {
      path_.events.push_back({time, column, true});
      sorted_.insert(
          many ? sorted_.end() : std::lower_bound(sorted_.begin(), sorted_.end(), column), column);
    }
    if (many) std::inplace_merge(sorted_.begin(), sorted_.begin() + kept, sorted_.end());
  }

  void drop_points_from(Index count) {
    path_.intercept.resize(length(path_.intercept) / size() * count);
    path_.t.resize(count);
    path_.residual_norm.resize(count);
    path_.coef.truncate(count * path_.outputs);
  }

  Path path_;
  Indices sorted_, entering_;
  std::vector<std::int32_t> place_;  // a live column's position in the point being recorded
};

}  // namespace sparsepath
