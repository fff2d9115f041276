// Follows the dual rho_j = score_scale_j u_j'w while w moves along straight lines w + dt r, and
// finds exactly when the next column reaches |rho_j| = 1, without reading most of X.
//
// A sweep at an anchor gives estimates of U'w0 and U'r0. Any later w is a w0 + b r0 + d, so
//
//   |u_j'w| <= |a (U'w0)_j + b (U'r0)_j| + (the estimates' radius) + |d|.
//
// |rho_j| is convex along a line, so a column that passes at the far end passes throughout. Those
// that fail join a watch list, which is estimated afresh for each line, and those that still could
// arrive first are scored exactly. Once watching has cost as much as a sweep, there is a new
// anchor.
//
// Under a ridge, a column that has been in the model has a dual that is offset for good by its own
// row of the ridge. Those few are always scored exactly.
#pragma once

#include "sparsepath/linalg/scans.hpp"
#include "sparsepath/screen/sweeper.hpp"

namespace sparsepath {

class DualScreen {
 public:
  DualScreen(Problem& problem, Sweeper& sweeper)
      : problem_(problem),
        sweeper_(sweeper),
        one_sided_(problem.model().positive),
        line_(MatrixXd::Zero(problem.rows(), 2)),
        anchor_(problem.rows(), 2),
        end_(problem.rows()),
        swept_(MatrixXd::Zero(problem.cols(), 2)),
        open_(problem.score_scales()),
        unwatched_(open_) {}

  auto dual() const { return line_.col(0); }  // w

  // A column that has arrived is not followed again until it is released.
  void release(Index column, double sign) {
    if (problem_.model().ridge > 0) {
      Eigen::Matrix<double, 1, 1> product;
      problem_.correlate({column}, dual(), product);
      offset_columns_.push_back(column);
      offsets_.push_back(product[0] - sign / problem_.score_scales()[column]);
      return;
    }
    open_[column] = problem_.score_scales()[column];
    watched_.push_back(column);
  }

  // How long until a column arrives if w moves along `residual`, or `limit` if that is sooner.
  // A column whose correlation is at most `floor` is taken to stand still.
  double time_to_arrival(const ConstBlock& residual, double floor, double limit) {
    line_.col(1) = residual;
    floor_ = floor;
    if (!offsets_.empty()) {
      auto exact = offset_exact_.matrix(length(offsets_), 2);
      problem_.correlate(offset_columns_, line_, exact);
      exact.col(0) -= Eigen::Map<VectorXd>(offsets_.data(), exact.rows());
      limit = latest_arrival(lines_of(offset_columns_, exact, 0), limit);
    }
    if (!(anchored_ && narrow_by_watching(limit)) && !narrow_by_sweeping(limit))
      narrow_by_sweeping_exactly(limit);
    auto exact = exact_.matrix(length(contenders_), 2);
    problem_.correlate(contenders_, line_, exact);
    return latest_arrival(lines_of(contenders_, exact, 0), limit);
  }

  // Moves w on by no more than the time just found, and calls arrive(column, sign) for each column
  // that is then within rounding of its bound.
  template <class Arrive>
  void advance(double time, const Arrive& arrive) {
    line_.col(0) += time * line_.col(1);
    elapsed_ += time;
    if (!sweeper_.plan().screening) {  // every line is swept, so U'w follows without a product
      swept_.col(0) += time * swept_.col(1);
      dual_radius_ += time * slope_radius_ + kEpsilon * dual_norm();
    }
    const double noise = tolerance::kSameKnot * (dual_norm() + elapsed_ * problem_.scale().norm);
    const auto arrives = [&](Index column, const auto& line) {
      const double score_scale = problem_.score_scales()[column],
                   dual = score_scale * (line[0] + time * line[1]);
      const double tie = std::clamp(score_scale * noise, tolerance::kSameKnot, kWidestTie);
      if ((one_sided_ ? dual : std::abs(dual)) < 1 - tie) return false;
      arrive(column, dual > 0 ? 1.0 : -1.0);
      return true;
    };
    const auto exact = exact_.matrix(length(contenders_), 2);
    for (Index k = 0; k < exact.rows(); ++k) {
      const Index column = contenders_[k];
      if (open_[column] == 0 || !arrives(column, exact.row(k))) continue;
      open_[column] = unwatched_[column] = 0;
      watched_.erase(std::remove(watched_.begin(), watched_.end(), column), watched_.end());
    }
    const auto offset_exact = offset_exact_.matrix(length(offsets_), 2);
    for (Index k = offset_exact.rows() - 1; k >= 0; --k) {
      if (!arrives(offset_columns_[k], offset_exact.row(k))) continue;
      offset_columns_.erase(offset_columns_.begin() + k);
      offsets_.erase(offsets_.begin() + k);
    }
  }

 private:
  static constexpr double kWidestTie = tolerance::kWidestDualTie;

  double dual_norm() const { return dual().norm(); }

  // Some columns' u'w and u'r, known to within these radii.
  struct Lines {
    const double *dual, *slope, *score_scale;
    Index count;
    double dual_radius, slope_radius;
  };

  Lines lines_of(const Indices& columns, const ConstBlock& values, double radius) {
    auto score_scales = score_scales_.vector(length(columns));
    for (Index k = 0; k < score_scales.size(); ++k)
      score_scales[k] = problem_.score_scales()[columns[k]];
    return {values.data(),        values.data() + values.outerStride(),
            score_scales.data(),  score_scales.size(),
            radius * dual_norm(), radius * line_.col(1).norm()};
  }

  // A time by which one of the columns has surely arrived; with radii 0, the first arrival.
  double latest_arrival(const Lines& lines, double limit) const {
    const auto minus_time = [=, one_sided = one_sided_, floor = floor_](Index i, auto pack) {
      using V = decltype(pack);
      const V slope = simd::load<V>(lines.slope + i), dual = simd::load<V>(lines.dual + i);
      const V score_scale = simd::load<V>(lines.score_scale + i);
      const V speed = scan::magnitude(slope, one_sided) - lines.slope_radius;
      const V gap = 1 - score_scale * ((slope > 0 ? dual : -dual) - lines.dual_radius);
      return speed > floor ? -gap / (score_scale * speed) : V{} - kInfinity;
    };
    return std::max(0.0, -scan::largest(lines.count, -limit, minus_time));
  }

  // The positions whose |rho| may be `level` or more at a w + b r + (a vector of norm `rest`).
  // Returns false if there are more than `most`, or b is infinite.
  bool reaching(const Lines& lines, double a, double b, double rest, double level, Indices& found,
                Index most = kNever) const {
    found.clear();
    if (!std::isfinite(b)) return false;
    const double slack = std::abs(a) * lines.dual_radius + std::abs(b) * lines.slope_radius + rest;
    const auto bound = [=, one_sided = one_sided_](Index i, auto pack) {
      using V = decltype(pack);
      const V value = a * simd::load<V>(lines.dual + i) + b * simd::load<V>(lines.slope + i);
      return simd::load<V>(lines.score_scale + i) * (scan::magnitude(value, one_sided) + slack);
    };
    scan::collect(lines.count, level, bound, found, most);
    return length(found) <= most;
  }

  Lines swept(const VectorXd& score_scales) const {
    return {swept_.data(),       &swept_(0, 1), score_scales.data(),
            score_scales.size(), dual_radius_,  slope_radius_};
  }

  // The unwatched columns that the anchor cannot clear up to `time`. False if there are too many.
  bool find_suspects(double time) {
    if (!std::isfinite(time)) return false;
    end_ = line_.col(0) + time * line_.col(1);
    // Any a and b give a valid bound; these make d shortest. anchor_ holds w0 - overlap r0.
    const double a = anchor_squares_[0] > 0 ? anchor_.col(0).dot(end_) / anchor_squares_[0] : 0;
    const double b = anchor_.col(1).dot(end_) / anchor_squares_[1];
    const double rest = (end_ - a * anchor_.col(0) - b * anchor_.col(1)).norm();
    return reaching(swept(unwatched_), a, b - a * overlap_, rest, 1 - 2 * kWidestTie, suspects_,
                    sweeper_.plan().most_to_watch - length(watched_));
  }

  void watch(const Indices& columns) {
    for (const Index column : columns) unwatched_[column] = 0;
    watched_.insert(watched_.end(), columns.begin(), columns.end());
  }

  bool narrow_by_watching(double limit) {
    if (watching_cost_ > problem_.cols()) return false;
    const Index known = length(watched_);
    grow(estimates_, known, 2);
    double radius = sweeper_.estimate(problem_, watched_, line_, estimates_.topRows(known));
    double time = latest_arrival(lines_of(watched_, estimates_, radius), limit);
    if (!find_suspects(time)) return false;
    watch(suspects_);
    watching_cost_ += length(watched_);
    if (!suspects_.empty()) {
      grow(estimates_, length(watched_), 2);
      radius = std::max(radius, sweeper_.estimate(problem_, suspects_, line_,
                                                  estimates_.middleRows(known, length(suspects_))));
    }
    const Lines lines = lines_of(watched_, estimates_, radius);
    time = latest_arrival(lines, time);
    if (!reaching(lines, 1, time, 0, 1 - 2 * kWidestTie, contenders_,
                  sweeper_.plan().most_to_rescore)) {
      return false;
    }
    for (Index& contender : contenders_) contender = watched_[contender];
    problem_.runtime().work.routes.add(Route::kScreening);
    return true;
  }

  bool narrow_by_sweeping(double limit) {
    const bool selective = sweeper_.plan().screening;
    const Index first = selective ? 0 : 1;
    const double radius = sweeper_.sweep(line_.rightCols(2 - first), swept_.rightCols(2 - first));
    if (selective) dual_radius_ = radius * dual_norm();
    slope_radius_ = radius * line_.col(1).norm();
    const double time = latest_arrival(swept(open_), limit);
    watched_.clear();
    if (selective) {
      anchored_ = true;
      watching_cost_ = 0;
      anchor_ = line_;
      overlap_ = line_.col(0).dot(line_.col(1)) / line_.col(1).squaredNorm();
      anchor_.col(0) -= overlap_ * line_.col(1);
      anchor_squares_ = anchor_.colwise().squaredNorm();
      if (std::sqrt(anchor_squares_[0]) < tolerance::kSmallestGramPivot * dual_norm())
        anchor_squares_[0] = 0;
      unwatched_ = open_;
      // The runners-up give the next lines a first guess at their length.
      reaching(swept(open_), 1, time, 0, 0.95, suspects_, problem_.cols() / 32);
      watch(suspects_);
    }
    return reaching(swept(open_), 1, time, 0, 1 - 2 * kWidestTie, contenders_,
                    sweeper_.plan().most_to_rescore);
  }

  // For when it is too close to call for too many columns. Centring after a product blurs even this
  // sweep, so the first to arrive are scored from their own entries, until no others come first.
  void narrow_by_sweeping_exactly(double limit) {
    sweeper_.sweep_exactly(line_, swept_);
    const Lines all{swept_.data(), &swept_(0, 1), open_.data(), open_.size(), 0, 0};
    std::vector<bool> scored(open_.size());
    while (true) {
      reaching(all, 1, latest_arrival(all, limit), 0, 1 - kWidestTie, contenders_);
      suspects_.clear();
      for (const Index column : contenders_) {
        if (!scored[column]) suspects_.push_back(column);
        scored[column] = true;
      }
      if (suspects_.empty()) return;
      problem_.runtime().poll();
      auto exact = exact_.matrix(length(suspects_), 2);
      problem_.correlate(suspects_, line_, exact);
      swept_(suspects_, Eigen::seqN(0, 2)) = exact;
    }
  }

  Problem& problem_;
  Sweeper& sweeper_;
  bool one_sided_, anchored_ = false;
  MatrixXd line_, anchor_;  // w and r: now, and at the anchor
  VectorXd end_;
  MatrixXd swept_, estimates_;
  VectorXd open_, unwatched_;  // score scales, with 0 for the columns that are not meant
  Eigen::RowVector2d anchor_squares_{0, 0};
  double overlap_ = 0, dual_radius_ = 0, slope_radius_ = 0, floor_ = 0, elapsed_ = 0;
  Index watching_cost_ = 0;
  Indices watched_, suspects_, contenders_, offset_columns_;
  std::vector<double> offsets_;
  Scratch exact_, offset_exact_, score_scales_;
};

}  // namespace sparsepath
