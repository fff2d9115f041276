// What the Bregman iteration and its flow share: the state on the watched columns, and its record.
// Times and kappa are the standardised problem's, unless they are called the caller's.
#pragma once

#include "sparsepath/model/recorder.hpp"
#include "sparsepath/screen/watch_list.hpp"
#include "sparsepath/solvers/bregman/gram_dynamics.hpp"
#include "sparsepath/solvers/bregman/residual_dynamics.hpp"
#include "sparsepath/solvers/bregman/smooth_dynamics.hpp"
#include "sparsepath/solvers/bregman/start.hpp"

namespace sparsepath {

class BregmanRun {
 public:
  BregmanRun(Problem& problem, const Limits& limits, const BregmanOptions& options)
      : problem_(prepared(problem, limits, options)),
        sweeper_(problem.design(), problem.runtime()),
        watch_(problem, sweeper_),
        recorder_(problem.cols(), problem.outputs()),
        mean_recorder_(problem.cols(), problem.outputs()),
        duals_(problem.rows(), 2 * problem.outputs()),
        state_(problem.outputs(), problem.model().positive),
        dynamics_(problem.squared() ? make<GramDynamics>() : make<SmoothDynamics>()),
        start_(problem, sweeper_, watch_.grouping(), residual(0)) {
    const double unit = problem.scale().unit / problem.original().largest_scaled_norm();
    const double gradient = start_.largest_gradient > 0 ? start_.largest_gradient : 1;
    result_.kappa = options.kappa.value_or(10 * gradient * unit / problem.response().stiffness);
    state_.kappa = result_.kappa / unit;
    require(std::isnormal(state_.kappa), "kappa is out of range for the scale of X and y");
  }

  Problem& problem() { return problem_; }
  Sweeper& sweeper() { return sweeper_; }
  WatchList& watch() { return watch_; }
  BregmanState& state() { return state_; }
  Dynamics& dynamics() { return *dynamics_; }
  GramDynamics& gram() { return static_cast<GramDynamics&>(*dynamics_); }  // if has_gram()
  bool has_gram() const { return problem_.squared() && !matrix_free_; }
  bool matrix_free() const { return matrix_free_; }
  const BregmanStart& start() const { return start_; }
  double first_entry() const { return start_.first_entry; }
  BregmanPath& result() { return result_; }

  ConstBlock residual(double time) {
    dynamics_->duals(time, duals_);
    return duals_.rightCols(problem_.outputs());
  }

  // Watches every column from the next anchor on, by whole products. Nothing is kept for a replay.
  void go_matrix_free() {
    matrix_free_ = true;
    problem_.use_whole_products();
    watch_.watch_all();
    result_.replay = {};
    if (problem_.squared()) dynamics_ = make<ResidualDynamics>();
  }

  // Chooses the watched columns anew, good for at least `shortest`.
  void anchor(double time, double shortest) {
    dynamics_->duals(time, duals_);
    watch_.anchor(duals_, shortest, stayed_groups_);
    list_rows();
    state_.keep_rows(stayed_);
    state_.score_scales = state_.bounds = VectorXd::Ones(state_.rows());
    for (Index row = 0; row < state_.rows(); ++row) {
      state_.score_scales(row) = problem_.original().score_scales()[state_.columns[row]];
      state_.bounds(row) = problem_.penalty_factor(state_.columns[row]);
    }
    newcomers_.assign(state_.columns.begin() + length(stayed_), state_.columns.end());
    auto z = state_.z.bottomRows(length(newcomers_));
    if (time > 0) problem_.correlate(newcomers_, duals_.leftCols(problem_.outputs()), z);
    z.array().colwise() *= state_.score_scales.col(0).tail(z.rows()).array();
    dynamics_->rewatch(stayed_);
  }

  // A row that has been active is watched for good.
  void keep_active() {
    for (const Index row : state_.active) watch_.keep(row_groups_[row]);
  }

  // Records the state at the caller's time, and returns the number of its non-zero columns.
  Index record(double callers_time) {
    const double time = callers_time * problem_.time_unit();
    dynamics_->write(point_, std::nullopt);
    keep_active();
    live_.clear();
    for (const Index column : point_.support) live_.push_back(column);
    for (const Index row : state_.active) {
      if (state_.x.row(row).isZero(0)) live_.push_back(state_.columns[row]);
    }
    recorder_.record(callers_time, point_, live_);
    // The two parts of a complex column are neighbours, and count once.
    const auto same = [&](Index a, Index b) {
      return problem_.original().parts() == 2 && a / 2 == b / 2;
    };
    const Index nonzeros =
        std::unique(point_.support.begin(), point_.support.end(), same) - point_.support.begin();
    dynamics_->write(point_, time > 0 ? std::optional(time) : std::nullopt);
    mean_recorder_.record(callers_time, point_);
    if (has_gram()) gram().record_state(recorder_.size() - 1, result_.replay);
    return nonzeros;
  }

  BregmanPath finish(StopReason reason, bool complete, double horizon) {
    result_.path = recorder_.finish(reason, complete, problem_.runtime());
    result_.means = std::move(mean_recorder_.path().coef);
    result_.t_max = horizon;
    if (has_gram()) gram().complete_replay(result_.replay);
    return std::move(result_);
  }

 private:
  static Problem& prepared(Problem& problem, const Limits& limits, const BregmanOptions& options) {
    require(problem.outputs() == 1 || !problem.squared(), "Bregman paths need one signal");
    require(std::isnormal(problem.time_unit()), "the path's times overflow: rescale X or y");
    require(problem.model().ridge == 0, "Bregman paths take no ridge: kappa plays that part");
    require(options.kappa.value_or(1) > 0, "kappa must be positive");
    const std::vector<double>& times = options.times;
    require(std::is_sorted(times.begin(), times.end()) &&
                (times.empty() || (times[0] >= 0 && std::isfinite(times.back()))),
            "times must be finite, ascending and at least 0");
    if (problem.compressible() && limits.max_steps != 0 &&
        Plan(problem.original(), problem.runtime()).compresses_bregman())
      problem.compress();
    return problem;
  }

  template <class Kind>
  std::unique_ptr<Dynamics> make() {
    return std::make_unique<Kind>(problem_, state_);
  }

  // Turns the watch list's units into the state's rows; stayed_ gets the old rows that remain.
  void list_rows() {
    const Grouping& grouping = watch_.grouping();
    Indices& starts = state_.block_starts;
    stayed_.clear();
    for (const Index position : stayed_groups_) {
      const Index first = grouping.trivial() ? position : starts[position];
      const Index end = grouping.trivial() ? first + 1 : starts[position + 1];
      for (Index row = first; row < end; ++row) stayed_.push_back(row);
    }
    state_.columns.clear();
    row_groups_.clear();
    starts.assign(grouping.trivial() ? 0 : 1, 0);
    for (const Index unit : watch_.groups()) {
      grouping.append_members(unit, state_.columns);
      row_groups_.resize(state_.columns.size(), unit);
      if (!grouping.trivial()) starts.push_back(length(state_.columns));
    }
  }

  Problem& problem_;
  Sweeper sweeper_;
  WatchList watch_;
  Recorder recorder_, mean_recorder_;
  MatrixXd duals_;
  BregmanState state_;
  std::unique_ptr<Dynamics> dynamics_;
  BregmanStart start_;
  Indices row_groups_, stayed_groups_, stayed_, newcomers_, live_;
  bool matrix_free_ = false;
  Point point_;
  BregmanPath result_;
};

}  // namespace sparsepath
