// Guess ahead, then verify. A sweep for many vectors costs little more than a sweep for one, so the
// pursuit runs several steps on a shortlist of the best groups, and one sweep then checks all those
// residuals against all the others. The steps before the first doubt stand; the rest are undone.
// The depth follows the record of success, so a hostile design costs about the plain loop.
#pragma once

#include "sparsepath/solvers/pursuit.hpp"

namespace sparsepath {

class LookAhead {
 public:
  LookAhead(Problem& problem, Sweeper& sweeper, Pursuit& pursuit)
      : problem_(problem),
        sweeper_(sweeper),
        pursuit_(pursuit),
        outputs_(problem.outputs()),
        deepest_(pursuit.fit().plain() != nullptr ? sweeper.plan().look_ahead(outputs_) : 0),
        depth_(std::min<Index>(deepest_, 7)) {}

  void run() {
    if (pursuit_.finished()) return;
    auto first = estimates_.matrix(problem_.cols(), outputs_);
    double radius = sweeper_.sweep(pursuit_.fit().residual(), first);
    const double* current = first.data();
    while (true) {
      const Eigen::Map<const MatrixXd> estimates(current, problem_.cols(), outputs_);
      pursuit_.step(estimates, radius);
      if (pursuit_.finished()) return;
      const Index start = pursuit_.steps();
      guesses_.clear();
      if (deepest_ > 0) shortlist(estimates);
      const Index count = guess();
      auto all = estimates_.matrix(problem_.cols(), count * outputs_);
      radius = sweeper_.sweep(residuals_.matrix(problem_.rows(), count * outputs_), all);
      const Index right = count_right(all, radius);
      if (right > 0) problem_.runtime().work.routes.add(Route::kLookAhead);
      pursuit_.rewind(start + right);
      if (pursuit_.finished()) return;
      current = &all(0, right * outputs_);
      depth_ =
          std::min(deepest_, right == length(guesses_) ? 2 * depth_ + 1 : (right + right / 2) | 1);
    }
  }

 private:
  struct Guess {
    double to_tie, residual_norm;
    TieRule rule;
  };

  void shortlist(const ConstBlock& estimates) {
    Selector& selector = pursuit_.selector();
    const Candidates all = selector.all_groups(estimates, 0);
    const auto scores = TieRule{}.upper_scores(all);
    const Index wanted = std::clamp<Index>(all.count / 32, 32, 1024);
    const double level = scan::level_of_top(all.count, wanted, scores, sample_);
    scan::collect(all.count, std::max(level, std::numeric_limits<double>::min()), scores, groups_,
                  3 * wanted);
    outside_ = selector.factors();
    columns_.clear();
    for (const Index group : groups_) {
      selector.grouping().append_members(group, columns_);
      outside_[group] = 0;
    }
  }

  // Steps on the shortlist alone. Returns how many residuals now need a sweep.
  Index guess() {
    Selector& selector = pursuit_.selector();
    Refit& fit = pursuit_.fit();
    auto residuals = residuals_.matrix(problem_.rows(), (deepest_ + 1) * outputs_);
    for (Index count = 1;; ++count) {
      residuals.middleCols((count - 1) * outputs_, outputs_) = fit.residual();
      if (count > depth_) return count;
      auto rows = rows_.matrix(length(columns_), outputs_);
      const Refit::Status status = fit.status();
      const double radius = sweeper_.estimate(problem_, columns_, fit.residual(), rows);
      const double noise_level = pursuit_.limits().correlation;
      const Choice choice = selector.choose(
          selector.some_groups(groups_, rows, radius * status.residual_norm), fit, noise_level);
      // Any reason to stop is for a step that sees all groups to confirm.
      if (choice.group < 0 || choice.score <= noise_level || !pursuit_.has_room_for(choice.group) ||
          !pursuit_.take(choice.group)) {
        return count;
      }
      guesses_.push_back({choice.to_tie, status.residual_norm, selector.tie_rule(status)});
      if (pursuit_.finished()) return count;
    }
  }

  // The number of leading guesses that no group off the shortlist could have beaten or tied.
  Index count_right(const ConstBlock& estimates, double radius) {
    Selector& selector = pursuit_.selector();
    for (Index k = 0; k < length(guesses_); ++k) {
      const Guess& guess = guesses_[k];
      Candidates others = selector.all_groups(estimates.middleCols(k * outputs_, outputs_),
                                              radius * guess.residual_norm);
      others.factors = outside_.data();
      const auto scores = guess.rule.upper_scores(others);
      if (scan::largest(others.count, 0, scores) >= guess.to_tie) return k;
    }
    return length(guesses_);
  }

  Problem& problem_;
  Sweeper& sweeper_;
  Pursuit& pursuit_;
  Index outputs_, deepest_, depth_;
  Indices groups_, columns_;
  VectorXd outside_;  // the score factors of the groups off the shortlist
  std::vector<Guess> guesses_;
  Scratch residuals_, estimates_, rows_, sample_;
};

}  // namespace sparsepath
