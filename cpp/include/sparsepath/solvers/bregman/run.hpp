// What the Bregman iteration and its flow share: the watched state, its stopping rules, its record.
// Times and kappa are the standardised problem's, unless they are called the caller's.
#pragma once

#include "sparsepath/model/recorder.hpp"
#include "sparsepath/screen/noise_rule.hpp"
#include "sparsepath/screen/watch_list.hpp"
#include "sparsepath/solvers.hpp"
#include "sparsepath/solvers/bregman/dynamics.hpp"

namespace sparsepath {

class BregmanRun {
 public:
  BregmanRun(Problem& problem, const Limits& limits, const BregmanOptions& options)
      : problem_(compressed(problem)),
        limits_(problem.stop_rule(limits)),
        sweeper_(problem.design(), problem.runtime()),
        watch_(problem, sweeper_),
        noise_rule_(problem, sweeper_, limits_.correlation),
        recorder_(problem.cols(), problem.outputs()),
        mean_recorder_(problem.cols(), problem.outputs()),
        line_(problem.rows(), 2 * problem.outputs()) {
    require(problem.original().parts() == 1 && (problem.outputs() == 1 || !problem.squared()),
            "Bregman paths need one real signal");
    require(std::isnormal(problem.time_unit()), "the path's times overflow: rescale X or y");
    require(options.kappa.value_or(1) > 0, "kappa must be positive");
    require(std::is_sorted(options.times.begin(), options.times.end()) &&
                (options.times.empty() ||
                 (options.times[0] >= 0 && std::isfinite(options.times.back()))),
            "times must be finite, ascending and at least 0");
    state.z = state.x = state.g = state.integral = MatrixXd(0, problem.outputs());
    state.positive = problem.model().positive;
    if (problem.squared()) {
      auto gram = std::make_unique<GramDynamics>(problem, state, columns_);
      gram_ = gram.get();
      dynamics_ = std::move(gram);
    } else {
      dynamics_ = std::make_unique<LikelihoodDynamics>(problem, state, columns_);
    }
    survey(options);
  }

  BregmanState state;

  Problem& problem() { return problem_; }
  const StopRule& limits() const { return limits_; }
  WatchList& watch() { return watch_; }
  Dynamics& dynamics() { return *dynamics_; }
  GramDynamics& gram() { return *gram_; }
  double gain(Index row) const { return problem_.gains()[columns_[row]]; }
  double callers_kappa() const { return result_.kappa; }
  double first_entry() const { return first_entry_; }  // the caller's time; infinite if none

  // The caller's time at which to end, and the reason. `counted` says that a count ends it anyway.
  std::pair<double, StopReason> horizon(const BregmanOptions& options, bool counted,
                                        double step = 0) const {
    if (!options.times.empty() && options.times.back() < limits_.time) {
      return {options.times.back(), StopReason::kTimes};
    }
    return {
        counted || std::isfinite(limits_.time) ? limits_.time : 100 * std::max(first_entry_, step),
        StopReason::kTMax};
  }
  std::vector<double> times_to_record(const BregmanOptions& options, double end) const {
    std::vector<double> times = options.times;
    for (int k = 0; options.times.empty() && end > first_entry_ && std::isfinite(end) && k < 99;
         ++k) {
      times.push_back(first_entry_ * std::pow(end / first_entry_, k / 99.0));
    }
    return times;
  }

  // Chooses the watched columns anew, good for at least `shortest`.
  void anchor(double time, double shortest) {
    dynamics_->line(time, line_);
    watch_.anchor(line_, shortest, stayed_units_);
    const Grouping& grouping = watch_.grouping();
    stayed_.clear();
    for (const Index position : stayed_units_) {
      const Index first = grouping.trivial() ? position : state.block_starts[position];
      const Index end = grouping.trivial() ? first + 1 : state.block_starts[position + 1];
      for (Index row = first; row < end; ++row) stayed_.push_back(row);
    }
    columns_.clear();
    row_units_.clear();
    state.block_starts.assign(grouping.trivial() ? 0 : 1, 0);
    for (const Index unit : watch_.units()) {
      grouping.append_members(unit, columns_);
      row_units_.resize(columns_.size(), unit);
      if (!grouping.trivial()) state.block_starts.push_back(length(columns_));
    }
    const Index kept = length(stayed_), rows = length(columns_), m = problem_.outputs();
    for (Elastic* values : {&state.z, &state.x, &state.g, &state.integral}) {
      moved_ = MatrixXd::Zero(rows, m);
      for (Index row = 0; row < kept; ++row) moved_.row(row) = values->row(stayed_[row]);
      values->swap(moved_);
    }
    for (Index& row : state.active) {
      row = std::lower_bound(stayed_.begin(), stayed_.end(), row) - stayed_.begin();
    }
    newcomers_.assign(columns_.begin() + kept, columns_.end());
    problem_.correlate(newcomers_, line_.leftCols(m), state.z.bottomRows(rows - kept));
    for (Index row = kept; row < rows; ++row) state.z.row(row) *= problem_.gains()[columns_[row]];
    dynamics_->rewatch(stayed_);
  }

  // The rules on the residual, which can come true between changes of support.
  std::optional<StopReason> residual_rule(double time) {
    if (limits_.residual >= 0 && dynamics_->residual_norm(limits_.residual) <= limits_.residual) {
      return StopReason::kMaxResidualNorm;
    }
    if (!limits_.has_noise_rule()) return std::nullopt;
    if (state.rows() > 0 && std::max(state.g.maxCoeff(), state.positive ? 0 : -state.g.minCoeff()) >
                                limits_.correlation) {
      return std::nullopt;
    }
    dynamics_->line(time, line_);
    if (noise_rule_.reached(line_.col(1))) return StopReason::kNoiseStd;
    return std::nullopt;
  }

  // Whether every correlation is rounding, so that nothing will move again.
  bool at_rest(double time) {
    dynamics_->line(time, line_);
    const double level = zero_level_ * (1 + state.x.norm());
    VectorXd correlations(problem_.cols());
    sweeper_.sweep_exactly(line_.col(1), correlations);
    if (state.positive) correlations = correlations.cwiseMax(0);
    for (const Index row : state.active) correlations[columns_[row]] = state.g(row, 0) / gain(row);
    return (problem_.gains().array() == 0 || correlations.array().abs() <= level).all();
  }
  StopReason natural_end() {
    return limits_.natural_end(dynamics_->residual_norm(kInfinity) <=
                               std::sqrt(problem_.rows()) * zero_level_ * (1 + state.x.norm()));
  }

  // Records the state at the caller's time. Returns a reason if the path ends there.
  std::optional<StopReason> record(double callers_time) {
    const double time = callers_time * problem_.time_unit();
    const Index before = recorder_.size();
    dynamics_->write(point_, std::nullopt);
    live_.clear();
    for (const Index column : point_.support) live_.push_back(column);
    for (const Index row : state.active) {
      watch_.keep(row_units_[row]);
      if (state.x.row(row).isZero(0)) live_.push_back(columns_[row]);
    }
    recorder_.record(callers_time, point_, live_);
    const Index nonzeros = length(point_.support);
    dynamics_->write(point_, time > 0 ? std::optional(time) : std::nullopt);
    mean_recorder_.record(callers_time, point_);
    if (gram_ != nullptr) {
      SparseColumns<double>& states = result_.replay.states;
      if (recorder_.size() == before) states.truncate(before - 1);
      for (const Index row : state.active) {
        states.rows.push_back(static_cast<std::int32_t>(gram_->slot_of(row)));
        states.values.push_back(state.x(row, 0));
      }
      states.close_column();
    }
    if (const auto reason = residual_rule(time)) return reason;
    return limits_.reached({nonzeros});
  }

  // The path that never leaves the empty model.
  BregmanPath finish_empty() { return finish(record(0).value_or(natural_end()), 0, 0, true); }

  BregmanPath finish(StopReason reason, double step, double end, bool complete = false) {
    result_.path = recorder_.finish(reason, complete, problem_.runtime());
    result_.means = std::move(mean_recorder_.path().coef);
    result_.step = step;
    result_.t_max = end;
    if (gram_ != nullptr) export_replay();
    return std::move(result_);
  }

 private:
  // Most of a narrow X would be watched, and each of its Gram entries needed.
  static Problem& compressed(Problem& problem) {
    if (problem.compressible() && Plan(problem.original(), problem.runtime()).compresses_bregman())
      problem.compress();
    return problem;
  }

  // Finds the first entry time and kappa from the starting gradient.
  void survey(const BregmanOptions& options) {
    const Index m = problem_.outputs();
    dynamics_->line(0, line_);
    MatrixXd correlations(problem_.cols(), m);
    sweeper_.sweep_exactly(line_.rightCols(m), correlations);
    if (state.positive) correlations = correlations.cwiseMax(0);
    const ResponseScale& scale = problem_.scale();
    zero_level_ = 2 * problem_.rounding() * scale.norm;
    const double noise = scale.noise(problem_.model().response_epsilon, 0, 0);
    if (line_.rightCols(m).norm() <= noise + zero_level_) zero_level_ += noise;
    const Grouping& grouping = watch_.grouping();
    double fastest = 0, largest_coef = 0;
    for (Index unit = 0; unit < grouping.units(); ++unit) {
      double speed = 0;
      for (Index k = 0; k < grouping.size(unit); ++k) {
        const Index j = grouping.member(unit, k);
        const double gain = problem_.gains()[j],
                     largest = correlations.row(j).cwiseAbs().maxCoeff();
        if (gain == 0 || largest <= zero_level_) continue;
        speed = grouping.trivial() ? gain * largest
                                   : std::hypot(speed, gain * correlations.row(j).norm());
        largest_coef = std::max(largest_coef, gain * largest);
      }
      fastest = std::max(fastest, speed);
    }
    first_entry_ = 1 / fastest / problem_.time_unit();
    const double kappa_unit = scale.unit / problem_.original().largest_scaled_norm();
    result_.kappa = options.kappa.value_or(10 * (largest_coef > 0 ? largest_coef : 1) * kappa_unit);
    state.kappa = result_.kappa / kappa_unit;
    require(std::isnormal(state.kappa), "kappa is out of range for the scale of X and y");
  }

  void export_replay() {
    BregmanReplay& replay = result_.replay;
    const Indices& rows = gram_->slot_rows();
    const Index size = length(rows);
    const Design& design = problem_.original();
    replay.gram.resize(size, size);
    replay.coefficient_units.resize(size);
    for (Index slot = 0; slot < size; ++slot) {
      const Index column = replay.columns.emplace_back(columns_[rows[slot]]);
      replay.coefficient_units[slot] = problem_.gains()[column] * problem_.coefficient_unit(column);
      for (Index k = 0; k < size; ++k)
        replay.gram(k, slot) = gram_->gram_column(rows[slot])[rows[k]];
    }
    replay.targets = gram_->targets()(rows);
    replay.included = problem_.projection().columns();
    const Index included = length(replay.included);
    replay.side_effects.resize(included + 1, size);
    auto intercept = replay.side_effects.row(included);
    intercept = -replay.coefficient_units.cwiseProduct(design.moments().mean(replay.columns));
    if (included > 0)
      replay.side_effects.topRows(included) = problem_.effect_on_included(replay.columns);
    for (Index k = 0; k < included; ++k) {
      auto effect = replay.side_effects.row(k);
      effect.array() *= problem_.gains()(replay.columns).transpose().array();
      effect *= problem_.coefficient_unit(replay.included[k]);
      intercept -= design.mean(replay.included[k]) * effect;
    }
    replay.kappa = state.kappa;
    replay.time_unit = problem_.time_unit();
    replay.response_unit = problem_.scale().unit;
  }

  Problem& problem_;
  StopRule limits_;
  Sweeper sweeper_;
  WatchList watch_;
  NoiseRule noise_rule_;
  Recorder recorder_, mean_recorder_;
  MatrixXd line_;
  Indices columns_, row_units_, stayed_units_, stayed_, newcomers_, live_;
  Elastic moved_;
  std::unique_ptr<Dynamics> dynamics_;
  GramDynamics* gram_ = nullptr;
  double first_entry_ = 0, zero_level_ = 0;
  Point point_;
  BregmanPath result_;
};

}  // namespace sparsepath
