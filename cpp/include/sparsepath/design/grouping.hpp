// The groups that enter a model whole: single columns, labelled groups, or complex columns.
#pragma once

#include <numeric>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

class Grouping {
 public:
  // `labels` (0, 1, ...; empty for none) has one entry for each run of `parts` columns. Columns of
  // score scale 0 are left out of their groups.
  Grouping(const Indices& labels, Index parts, const VectorXd& score_scales)
      : groups_(score_scales.size()) {
    if (labels.empty() && parts == 1) return;
    const Index p = score_scales.size();
    const auto label = [&](Index j) { return labels.empty() ? j / parts : labels[j / parts]; };
    groups_ = 0;
    for (Index j = 0; j < p; ++j) {
      groups_ = std::max(groups_, label(j) + 1);
    }
    starts_.assign(groups_ + 1, 0);
    for (Index j = 0; j < p; ++j) starts_[label(j) + 1] += score_scales[j] > 0 ? 1 : 0;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(starts_.back());
    Indices next = starts_;
    for (Index j = 0; j < p; ++j) {
      if (score_scales[j] > 0) members_[next[label(j)]++] = j;
    }
  }

  bool trivial() const { return starts_.empty(); }
  Index groups() const { return groups_; }
  Index size(Index group) const { return trivial() ? 1 : starts_[group + 1] - starts_[group]; }
  Index member(Index group, Index k) const {
    return trivial() ? group : members_[starts_[group] + k];
  }

  void append_members(Index group, Indices& columns) const {
    for (Index k = 0; k < size(group); ++k) columns.push_back(member(group, k));
  }

  // For each group, a bound on the 2-norm of its scaled correlations with a unit vector.
  VectorXd score_bounds(const VectorXd& score_scales) const {
    if (trivial()) return score_scales;
    VectorXd squares = VectorXd::Zero(groups_);
    for (Index group = 0; group < groups_; ++group) {
      for (Index k = 0; k < size(group); ++k)
        squares[group] += std::pow(score_scales[member(group, k)], 2);
    }
    return squares.cwiseSqrt();
  }

 private:
  Index groups_;
  Indices starts_, members_;
};

}  // namespace sparsepath
