// min |y - U_E b| subject to sign_j b_j >= 0 on a changing set E, by Lawson and Hanson's active-set
// method, each solve starting from the last one's solution and factor. Columns of E are "passive"
// (in the factor, non-zero) or "resting" (at zero).
#pragma once

#include "sparsepath/model/least_squares.hpp"
#include "sparsepath/model/tie_rule.hpp"

namespace sparsepath {

class SignConstrainedFit {
 public:
  explicit SignConstrainedFit(Problem& problem, Index output = 0)
      : problem_(problem), fit_(problem, output, 1) {}

  LeastSquares& passive() { return fit_; }
  double sign(Index position) const { return members_[position].sign; }

  // Adds a column to E, at zero.
  void offer(Index column, double sign) {
    const auto at = std::lower_bound(resting_.begin(), resting_.end(), column);
    rests_.insert(rests_.begin() + (at - resting_.begin()), Rest{sign});
    resting_.insert(at, column);
  }

  // Takes a resting column out of E.
  void withdraw(Index column) {
    erase_resting(std::lower_bound(resting_.begin(), resting_.end(), column) - resting_.begin());
  }

  // Lifts a passive column's constraint, or puts it back with the column starting from zero.
  void unconstrain(Index position) { members_[position].constrained = false; }
  void constrain(Index position) {
    members_[position] = {sign(position), 0, true};
    newly_constrained_ = true;
  }

  // Returns whether the passive set changed. Ends early once that has `most` columns.
  bool solve(Index most = kNever) {
    bool changed = std::exchange(newly_constrained_, false) && restore_feasibility();
    for (Rest& rest : rests_) rest.refused = rest.refused && !changed && !changed_last_time_;
    // In exact arithmetic no passive set comes twice; the cap is against cycles of rounding.
    for (Index rounds = 8 * (fit_.size() + length(resting_)) + 32;; --rounds) {
      problem_.runtime().poll();
      const Index best = fit_.size() < most ? steepest_resting() : -1;
      if (best < 0 || rounds == 0) break;  // either way, the pulls are those of the final fit
      const Index column = resting_[best], size = fit_.size();
      if (fit_.append(column)) {
        members_.push_back({rests_[best].sign, 0, true});
        erase_resting(best);
        restore_feasibility();
      }
      const auto back = std::lower_bound(resting_.begin(), resting_.end(), column);
      const bool refused = back != resting_.end() && *back == column;
      if (refused) rests_[back - resting_.begin()].refused = true;
      changed = changed || !refused || fit_.size() != size;
    }
    return changed_last_time_ = changed;
  }

  // After solve(): takes out of E each resting column whose correlation opposes its sign.
  template <class Release>
  void release_opposed(const Release& release) {
    for (Index k = length(resting_) - 1; k >= 0; --k) {
      if (rests_[k].pull >= -fit_.floor()) continue;
      release(resting_[k], rests_[k].sign);
      erase_resting(k);
    }
  }

 private:
  struct Member {
    double sign;
    double feasible;  // sign times the coefficient at the last feasible point
    bool constrained;
  };
  struct Rest {
    double sign;
    double pull = 0;  // sign times the correlation
    bool refused = false;
  };

  void erase_resting(Index k) {
    resting_.erase(resting_.begin() + k);
    rests_.erase(rests_.begin() + k);
  }

  // The resting column that most wants to leave zero, the lowest on a tie; -1 if none does.
  Index steepest_resting() {
    if (resting_.empty()) return -1;
    auto table = scratch_.matrix(length(resting_), 2);
    auto pulls = table.col(0), allowed = table.col(1);
    problem_.correlate(resting_, fit_.residual(), pulls);
    for (Index k = 0; k < pulls.size(); ++k) {
      rests_[k].pull = pulls[k] = fit_.exact_fit() ? 0 : rests_[k].sign * pulls[k];
      allowed[k] = rests_[k].refused ? 0 : 1;
    }
    return TieRule{std::min(fit_.rounding(), fit_.tie_radius()), fit_.floor(), true}.winner(
        {pulls.data(), allowed.data(), pulls.size()}, tied_);
  }

  // Walks from the last feasible point towards the unconstrained solution, resting each column
  // that reaches zero on the way, until that solution is feasible. Returns whether any was rested.
  bool restore_feasibility() {
    for (bool changed = false;;) {
      const auto coefs = fit_.coefs();
      Index blocking = -1;
      double share = 1;
      for (Index k = 0; k < fit_.size(); ++k) {
        const Member& member = members_[k];
        const double target = member.sign * coefs(k, 0);
        if (!member.constrained || target > 0) continue;
        const double to_zero =
            member.feasible > 0 ? member.feasible / (member.feasible - target) : 0;
        if (blocking < 0 || to_zero < share) blocking = k, share = to_zero;
      }
      for (Index k = 0; k < fit_.size(); ++k) {
        Member& member = members_[k];
        member.feasible += share * (member.sign * coefs(k, 0) - member.feasible);
      }
      for (Index k = fit_.all_clearly_needed() ? -1 : fit_.size() - 1; blocking < 0 && k >= 0;
           --k) {
        if (members_[k].constrained && fit_.negligible(k)) blocking = k;
      }
      if (blocking >= 0) {
        offer(fit_.columns()[blocking], members_[blocking].sign);
        members_.erase(members_.begin() + blocking);
        fit_.remove(blocking, fit_.negligible(blocking));
        changed = true;
      } else if (fit_.fresh() || !(fit_.exact_fit() || fit_.refined())) {
        return changed;  // otherwise the residual has just changed the coefficients or their noise
      }
    }
  }

  Problem& problem_;
  LeastSquares fit_;
  std::vector<Member> members_;  // in the factor's order
  Indices resting_;              // sorted
  std::vector<Rest> rests_;
  Scratch scratch_;
  bool newly_constrained_ = false;
  Indices tied_;
  bool changed_last_time_ = false;  // a refusal stands for as long as the passive set does
};

}  // namespace sparsepath
