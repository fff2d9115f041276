// Which columns a Bregman solver has to follow, with a proof that the rest stay idle.
//
// An idle column's dual is score_scale_j u_j'w. From an anchor (w0, r0), a time s later,
// w = w0 + s r0 + e, where the drift |e| is at most the integral of |r - r0|. A sweep at the anchor
// gives each group's margin: how much drift it can take, for any s up to a horizon, and stay inside
// its bound. The groups with the least are watched, and the anchor holds until the horizon or until
// the drift reaches the least margin of the others.
#pragma once

#include "sparsepath/design/grouping.hpp"
#include "sparsepath/linalg/scans.hpp"
#include "sparsepath/screen/sweeper.hpp"

namespace sparsepath {

class WatchList {
 public:
  WatchList(Problem& problem, Sweeper& sweeper)
      : problem_(problem),
        sweeper_(sweeper),
        grouping_(problem.model().groups, problem.original().parts(), problem.score_scales()),
        score_bounds_(grouping_.score_bounds(problem.score_scales())),
        swept_(problem.cols(), 2 * problem.outputs()),
        margins_(grouping_.groups()),
        status_(grouping_.groups(), kIdle),
        budget_(Plan(problem.design(), problem.runtime()).watch_budget(grouping_.groups())) {}

  const Grouping& grouping() const { return grouping_; }
  const Indices& groups() const { return groups_; }
  // A group that has been active is watched for good.
  void keep(Index group) { status_[group] = kKept; }

  // From the next anchor on.
  void watch_all() { budget_ = grouping_.groups(); }

  // How much longer the anchor holds, if the drift grows at this rate.
  double time_left(double drift_rate) const {
    return std::min(horizon_ - elapsed_,
                    drift_rate > 0 ? (margin_ - drift_) / drift_rate : kInfinity);
  }
  bool covers(double time, double drift_rate) const { return time <= time_left(drift_rate); }
  void advance(double time, double drift_rate) {
    elapsed_ += time;
    drift_ += time * drift_rate;
  }

  // Anchors at line = [w r], good for at least `shortest` without drift. The groups that stay keep
  // their order, and newcomers follow them; `stayed` gets the former's old positions.
  void anchor(const MatrixXd& line, double shortest, Indices& stayed) {
    const Index m = problem_.outputs();
    if (grouping_.groups() <= 2 * budget_) {
      horizon_ = margin_ = kInfinity;
      margins_ =
          (score_bounds_.array() > 0).select(VectorXd::Zero(score_bounds_.size()), kInfinity);
      return choose(0, stayed);
    }
    problem_.runtime().work.routes.add(Route::kScreening);
    const double radius = sweeper_.sweep(line, swept_);
    dual_radius_ = radius * line.leftCols(m).norm();
    slope_radius_ = radius * line.rightCols(m).norm();
    // Look as far ahead as leaves a fair share of today's margin.
    const double now = measure(0);
    horizon_ = std::max(2 * elapsed_, 64 * shortest);
    for (margin_ = measure(horizon_); margin_ < now / 3 && horizon_ > shortest;) {
      horizon_ = std::max(horizon_ / 2, shortest);
      margin_ = measure(horizon_);
    }
    margin_ = std::max(margin_, kLeastMargin);
    elapsed_ = drift_ = 0;
    choose(margin_, stayed);
  }

 private:
  enum Status : std::uint8_t { kIdle, kWatched, kKept };
  static constexpr double kLeastMargin = 1e-3;

  // Fills in the margins, and returns the one that about `budget_` groups fall short of.
  double measure(double horizon) {
    const Index m = problem_.outputs();
    const double flip = problem_.model().positive ? 1 : -1;
    if (grouping_.trivial()) {
      margins_.setConstant(-kInfinity);
      for (Index v = 0; v < m; ++v) {
        const auto start = swept_.col(v).array();
        const auto end = start + horizon * swept_.col(m + v).array();
        margins_ = margins_.array().max(start.max(flip * start)).max(end.max(flip * end));
      }
      margins_ = score_bounds_.cwiseInverse() - margins_;
    }
    for (Index group = 0; !grouping_.trivial() && group < grouping_.groups(); ++group) {
      double start = 0, end = 0;
      for (Index k = 0; k < grouping_.size(group); ++k) {
        const Index j = grouping_.member(group, k);
        for (Index v = 0; v < m; ++v) {
          start += std::pow(problem_.score_scales()[j] * swept_(j, v), 2);
          end +=
              std::pow(problem_.score_scales()[j] * (swept_(j, v) + horizon * swept_(j, m + v)), 2);
        }
      }
      margins_[group] = (1 - std::sqrt(std::max(start, end))) / score_bounds_[group];
    }
    margins_.array() -= dual_radius_ + horizon * slope_radius_;
    for (const Index group : groups_) {
      if (status_[group] == kKept) margins_[group] = kInfinity;
    }
    const auto shortfall = [&](Index i, auto pack) {
      return -simd::load<decltype(pack)>(&margins_[i]);
    };
    return -scan::level_of_top(margins_.size(), budget_, shortfall, sample_);
  }

  void choose(double margin, Indices& stayed) {
    stayed.clear();
    Index count = 0;
    for (Index position = 0; position < length(groups_); ++position) {
      const Index group = groups_[position];
      // A little reluctance to let go saves fetching the same column again and again.
      if (status_[group] == kKept || margins_[group] <= 1.25 * margin) {
        stayed.push_back(position);
        groups_[count++] = group;
      } else {
        status_[group] = kIdle;
      }
    }
    groups_.resize(count);
    for (Index group = 0; group < grouping_.groups(); ++group) {
      if (status_[group] != kIdle || margins_[group] > margin || score_bounds_[group] == 0)
        continue;
      status_[group] = kWatched;
      groups_.push_back(group);
    }
  }

  Problem& problem_;
  Sweeper& sweeper_;
  Grouping grouping_;
  VectorXd score_bounds_;
  MatrixXd swept_;
  VectorXd margins_;
  std::vector<Status> status_;
  Index budget_;
  Indices groups_;
  double horizon_ = 0, margin_ = 0, elapsed_ = 0, drift_ = 0, dual_radius_ = 0, slope_radius_ = 0;
  Scratch sample_;
};

}  // namespace sparsepath
