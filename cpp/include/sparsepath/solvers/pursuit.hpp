// The state of one greedy pursuit: pick the group with the best score, refit on all picked, repeat.
// Whoever drives it supplies the correlations, so that many residuals can share one sweep.
#pragma once

#include "sparsepath/model/recorder.hpp"
#include "sparsepath/screen/selector.hpp"

namespace sparsepath {

class Pursuit {
 public:
  // With a recorder, every point is kept.
  Pursuit(Problem& problem, Sweeper& sweeper, const Limits& limits, Recorder* recorder = nullptr)
      : problem_(problem),
        limits_(problem.stop_rule(limits)),
        fit_(make_refit(problem, limits_.nonzeros - length(problem.model().include))),
        selector_(problem, sweeper),
        recorder_(recorder),
        selected_(problem.included()) {
    selected_.reserve(16);
    history_.reserve(16);
    arrive();
  }

  bool finished() const { return reason_.has_value(); }
  Index steps() const { return length(history_); }
  Refit& fit() { return *fit_; }
  Selector& selector() { return selector_; }
  const StopRule& limits() const { return limits_; }

  // Takes the best of all groups, or finishes. `about_to_add` sees each choice first.
  template <class Observer>
  void step(const Candidates& all, double noise_level, const Observer& about_to_add) {
    while (true) {
      const Choice choice = selector_.choose(all, *fit_, noise_level);
      if (choice.group < 0 || choice.score <= noise_level)
        return finish(limits_.natural_end(fit_->status().vanished));
      if (!has_room_for(choice.group)) return finish(StopReason::kNonzeroCoefs);
      about_to_add(choice.group);
      if (take(choice.group)) break;
      passed_over_.emplace_back(choice.group, std::exchange(selector_.factors()[choice.group], 0));
    }
    // What added only rounding to the last model may add more to this one.
    for (const auto& [group, factor] : passed_over_) selector_.factors()[group] = factor;
    passed_over_.clear();
  }
  // The same, from estimates of U'residual that are within `radius` times its norm.
  void step(const ConstBlock& estimates, double radius) {
    step(selector_.all_groups(estimates, radius * fit_->residual().norm()), limits_.correlation,
         [](Index /*group*/) {});
  }

  bool has_room_for(Index group) const {
    return selector_.grouping().size(group) / parts() <= limits_.nonzeros - size();
  }

  // Adds a group and refits. Returns false if the group adds nothing to the span.
  bool take(Index group) {
    members_.clear();
    selector_.grouping().append_members(group, members_);
    const Index fitted = fit_->plain() != nullptr ? fit_->plain()->size() : 0;
    if (!fit_->add(members_)) return false;
    history_.push_back(
        {group, std::exchange(selector_.factors()[group], 0), length(selected_), fitted});
    selected_.insert(selected_.end(), members_.begin(), members_.end());
    arrive();
    return true;
  }

  // Undoes all but the first `count` steps. The fit must be plain least squares.
  void rewind(Index count) {
    if (count == steps()) return;
    fit_->plain()->truncate(history_[count].fitted);
    selected_.resize(history_[count].selected);
    for (; steps() > count; history_.pop_back()) {
      selector_.factors()[history_.back().group] = history_.back().factor;
    }
    if (recorder_ != nullptr) recorder_->rewind(count + 1);
    reason_.reset();
  }

  void finish(StopReason reason) { reason_ = reason; }

  void write(Fit& out) {
    if (fit_->plain() != nullptr) fit_->plain()->polish();
    fit_->write(out);
    out.selected = selected_;
    out.stop_reason = reason_.value_or(StopReason::kMaxSteps);
    out.work = problem_.runtime().work;
  }

  Path path() {
    const StopReason reason = reason_.value_or(StopReason::kMaxSteps);
    const bool complete = reason == StopReason::kNoCorrelation || reason == StopReason::kExactFit ||
                          fit_->status().exact_fit;
    Path path = recorder_->finish(reason, complete, problem_.runtime());
    for (const Step& step : history_) path.picks.push_back(step.selected);
    path.picks.push_back(length(selected_));
    path.selected = selected_;
    return path;
  }

 private:
  // A group, and what to restore if it is undone.
  struct Step {
    Index group;
    double factor;
    Index selected, fitted;
  };

  Index parts() const { return problem_.original().parts(); }
  // An included column counts even if it is dead, and a pick held at zero by `positive` does not.
  Index size() const {
    return length(problem_.model().include) +
           (length(selected_) - length(problem_.included())) / parts() - fit_->zeros();
  }

  void arrive() {
    const Refit::Status status = fit_->status();
    if (recorder_ != nullptr) {
      fit_->write(point_);
      recorder_->record(static_cast<double>(steps()), point_);
    }
    problem_.runtime().set_done(steps());
    if (steps() % 16 == 15 || problem_.rows() * problem_.cols() > 65536) problem_.runtime().poll();
    if (status.separable) return finish(StopReason::kSeparable);
    const auto time = static_cast<double>(steps());
    reason_ = limits_.reached({size(), status.residual_norm, steps(), time});
    if (!reason_ && status.exact_fit) finish(limits_.natural_end(true));
    if (!reason_ && time + 1 > limits_.time) finish(StopReason::kTMax);  // between two steps
  }

  Problem& problem_;
  StopRule limits_;
  std::unique_ptr<Refit> fit_;
  Selector selector_;
  Recorder* recorder_;
  Indices selected_, members_;
  std::vector<Step> history_;
  std::vector<std::pair<Index, double>> passed_over_;
  std::optional<StopReason> reason_;
  Point point_;
};

}  // namespace sparsepath
