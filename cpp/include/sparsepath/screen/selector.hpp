// The greedy choice, exactly, from inexact correlations. The candidates are groups of columns, of
// one column each unless the model says otherwise. Estimates only rule out the groups whose upper
// bound is below another's lower bound. If more than one is left, exact correlations decide.
#pragma once

#include "sparsepath/design/grouping.hpp"
#include "sparsepath/model/refit.hpp"
#include "sparsepath/model/tie_rule.hpp"
#include "sparsepath/screen/sweeper.hpp"

namespace sparsepath {

struct Choice {
  Index group = -1;   // none, if no correlation is above the floor
  double score = 0;   // a lower bound; exact if it is not above the `decisive` score
  double to_tie = 0;  // a group whose upper bound is below this could not have changed the choice
};

class Selector {
 public:
  Selector(Problem& problem, Sweeper& sweeper)
      : problem_(problem),
        sweeper_(sweeper),
        grouping_(problem.model().groups, problem.original().parts(), problem.score_scales()),
        factors_(grouping_.score_bounds(problem.score_scales())) {}

  const Grouping& grouping() const { return grouping_; }
  VectorXd& factors() { return factors_; }  // of each group's score; 0 if it may not be picked

  TieRule tie_rule(const Refit::Status& status) const {
    return {status.rounding, status.floor, problem_.model().positive};
  }

  // Every group, from estimates (p by outputs) that are within `radius` of the correlations.
  Candidates all_groups(const ConstBlock& estimates, double radius) {
    return {magnitudes(nullptr, estimates, all_), factors_.data(), factors_.size(), radius};
  }
  // Some groups, from one row for each of their columns in order. Valid until the next call.
  Candidates some_groups(const Indices& groups, const ConstBlock& rows, double radius) {
    auto factors = few_factors_.vector(length(groups));
    for (Index k = 0; k < factors.size(); ++k) factors[k] = factors_[groups[k]];
    return {magnitudes(&groups, rows, few_), factors.data(), factors.size(), radius, groups.data()};
  }

  // The best candidate. Among only some of the groups it may give up, and return none.
  Choice choose(Candidates candidates, Refit& fit, double decisive) {
    const TieRule rule = tie_rule(fit.status());
    const Index most = sweeper_.plan().most_to_rescore;
    if (candidates.radius > rule.rounding) {
      const double sure = rule.find_contenders(candidates, most, contenders_);
      if (contenders_.empty()) return {};
      if (length(contenders_) == 1 && sure > std::max(decisive, 0.0)) {
        return {candidates.name(contenders_[0]), sure, sure};
      }
      if (length(contenders_) > most && candidates.names != nullptr) return {};
      candidates = length(contenders_) <= most ? rescore(candidates, fit.residual())
                                               : rescore_all(rule, fit.residual());
    }
    candidates.radius = 0;
    const double to_tie = rule.find_contenders(candidates, 0, contenders_);
    if (contenders_.empty()) return {};
    const Index best = contenders_[0];
    return {candidates.name(best), candidates.factors[best] * std::abs(candidates.values[best]),
            to_tie};
  }

 private:
  // For each group, the root mean square of its columns' correlations, weighted by their score
  // scales.
  const double* magnitudes(const Indices* groups, const ConstBlock& rows, Scratch& space) const {
    if (grouping_.trivial() && rows.cols() == 1) return rows.data();
    auto out = space.vector(groups != nullptr ? length(*groups) : factors_.size());
    const double lowest = problem_.model().positive ? 0 : -kInfinity;  // that counts
    if (grouping_.trivial()) {
      out = rows.col(0).cwiseMax(lowest).cwiseAbs2();
      for (Index v = 1; v < rows.cols(); ++v) out += rows.col(v).cwiseMax(lowest).cwiseAbs2();
    }
    for (Index k = 0, row = 0; !grouping_.trivial() && k < out.size(); ++k) {
      const Index group = groups != nullptr ? (*groups)[k] : k;
      double squares = 0, total_weight = 0;
      for (Index member = 0; member < grouping_.size(group); ++member, ++row) {
        const Index column = grouping_.member(group, member);
        const double weight = problem_.score_scales()[column] * problem_.score_scales()[column];
        for (Index v = 0; v < rows.cols(); ++v) {
          squares +=
              weight * std::pow(std::max(rows(groups != nullptr ? row : column, v), lowest), 2);
        }
        total_weight += weight;
      }
      out[k] = total_weight > 0 ? squares / total_weight : 0;
    }
    out = out.cwiseSqrt();
    return out.data();
  }

  // The contenders, with exact correlations.
  Candidates rescore(const Candidates& candidates, const MatrixXd& residual) {
    groups_.clear();
    columns_.clear();
    for (const Index position : contenders_) {
      groups_.push_back(candidates.name(position));
      grouping_.append_members(groups_.back(), columns_);
    }
    auto exact = rows_.matrix(length(columns_), residual.cols());
    problem_.correlate(columns_, residual, exact);
    return some_groups(groups_, exact, 0);
  }

  // Centring after a product, as sparse matrices and operators need, blurs even an exact sweep.
  // Ties go to the first group, so the first contenders are then scored exactly, beside the leader.
  Candidates rescore_all(const TieRule& rule, const MatrixXd& residual) {
    auto swept = rows_.matrix(problem_.cols(), problem_.outputs());
    const double radius = sweeper_.sweep_exactly(residual, swept) * residual.norm();
    Candidates all = all_groups(swept, 0);
    const Index leader = radius > rule.rounding ? rule.winner(all, contenders_) : -1;
    if (leader < 0) return all;
    const Index most = sweeper_.plan().most_if_blurred;
    all.radius = radius;
    rule.find_contenders(all, most, contenders_);
    contenders_.resize(std::min(length(contenders_), most));
    if (contenders_.back() < leader) contenders_.push_back(leader);
    return rescore(all, residual);
  }

  Problem& problem_;
  Sweeper& sweeper_;
  Grouping grouping_;
  VectorXd factors_;
  Indices contenders_, groups_, columns_;
  Scratch all_, few_, few_factors_, rows_;
};

}  // namespace sparsepath
