// Which of several candidates wins. A candidate's score is its factor times the magnitude of its
// correlation with the residual, and rounding makes that an interval. Every candidate whose
// interval meets the highest lower bound is tied for best, and the first of them wins.
#pragma once

#include "sparsepath/linalg/scans.hpp"

namespace sparsepath {

// Estimates of some correlations, each within `radius` of the truth.
struct Candidates {
  const double* values;
  const double* factors;  // 0 takes a candidate out of the running
  Index count;
  double radius = 0;
  const Index* names = nullptr;  // null if each is known by its position

  Index name(Index position) const { return names != nullptr ? names[position] : position; }
};

struct TieRule {
  double rounding = 0;     // how far rounding may have moved a correlation
  double floor = 0;        // a correlation that is no larger is zero, and cannot win
  bool one_sided = false;  // a negative one cannot win either

  // For scans: each score, with both errors added to its magnitude. Only the first counts against
  // the floor, which allows for rounding already.
  auto bounds(const Candidates& candidates, double estimate_error, double rounding_error) const {
    return [=, rule = *this](Index i, auto pack) {
      using V = decltype(pack);
      const V size =
          scan::magnitude(simd::load<V>(candidates.values + i), rule.one_sided) + estimate_error;
      return size > rule.floor ? simd::load<V>(candidates.factors + i) * (size + rounding_error)
                               : V{};
    };
  }
  // The most that each candidate could score.
  auto upper_scores(const Candidates& candidates) const {
    return bounds(candidates, candidates.radius, rounding);
  }

  // Finds the positions that could be best or tied with it, in order, and gives up past `most` of
  // them. Returns the highest lower bound.
  double find_contenders(const Candidates& candidates, Index most, Indices& found) const {
    const double sure =
        scan::largest(candidates.count, 0, bounds(candidates, -candidates.radius, -rounding));
    scan::collect(candidates.count, std::max(sure, std::numeric_limits<double>::min()),
                  upper_scores(candidates), found, most);
    return sure;
  }

  // The winner's position among exact correlations, or -1 if all are zero.
  Index winner(const Candidates& candidates, Indices& scratch) const {
    find_contenders(candidates, 0, scratch);
    return scratch.empty() ? -1 : scratch[0];
  }
};

}  // namespace sparsepath
