// The units that enter a model whole: single columns, labelled groups, or complex columns.
#pragma once

#include <numeric>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

class Grouping {
 public:
  // `labels` (0, 1, ...; empty for none) has one entry for each run of `parts` columns. Columns of
  // gain 0 are left out of their groups.
  Grouping(const Indices& labels, Index parts, const VectorXd& gains) : units_(gains.size()) {
    if (labels.empty() && parts == 1) return;
    const Index p = gains.size();
    const auto label = [&](Index j) { return labels.empty() ? j / parts : labels[j / parts]; };
    units_ = 0;
    for (Index j = 0; j < p; ++j) {
      units_ = std::max(units_, label(j) + 1);
    }
    starts_.assign(units_ + 1, 0);
    for (Index j = 0; j < p; ++j) starts_[label(j) + 1] += gains[j] > 0 ? 1 : 0;
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(starts_.back());
    Indices next = starts_;
    for (Index j = 0; j < p; ++j) {
      if (gains[j] > 0) members_[next[label(j)]++] = j;
    }
  }

  bool trivial() const { return starts_.empty(); }
  Index units() const { return units_; }
  Index size(Index unit) const { return trivial() ? 1 : starts_[unit + 1] - starts_[unit]; }
  Index member(Index unit, Index k) const { return trivial() ? unit : members_[starts_[unit] + k]; }

  void append_members(Index unit, Indices& columns) const {
    for (Index k = 0; k < size(unit); ++k) columns.push_back(member(unit, k));
  }

  // For each unit, a bound on the 2-norm of its scaled correlations with a unit vector.
  VectorXd reach(const VectorXd& gains) const {
    if (trivial()) return gains;
    VectorXd squares = VectorXd::Zero(units_);
    for (Index unit = 0; unit < units_; ++unit) {
      for (Index k = 0; k < size(unit); ++k) squares[unit] += std::pow(gains[member(unit, k)], 2);
    }
    return squares.cwiseSqrt();
  }

 private:
  Index units_;
  Indices starts_, members_;
};

}  // namespace sparsepath
