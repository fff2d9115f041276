// A centre and a spread that outliers cannot move. Whole weights act like repeated entries.
#pragma once

#include <algorithm>

#include "sparsepath/tolerances.hpp"

namespace sparsepath {

// Where the weights split evenly between two values, their midpoint. 0 if there is no weight.
inline double weighted_median(const ConstVector& values, const ConstVector& weights) {
  std::vector<std::pair<double, double>> entries;
  for (Index i = 0; i < values.size(); ++i) {
    if (weights[i] > 0) entries.emplace_back(values[i], weights[i]);
  }
  std::sort(entries.begin(), entries.end());
  const double half = weights.sum() / 2, slack = half * tolerance::of_sum(values.size());
  double passed = 0;
  for (Index k = 0; k < length(entries); ++k) {
    passed += entries[k].second;
    if (passed > half + slack) return entries[k].first;
    if (passed >= half - slack) return entries[k].first / 2 + entries[k + 1].first / 2;
  }
  return 0;
}

// The median size of the errors, scaled to be the standard deviation of normal ones. Errors of
// exactly 0 are left out, or a majority of them would leave no scale.
inline double robust_deviation(const Eigen::ArrayXd& errors, const ConstVector& weights) {
  constexpr double kNormalQuartile = 0.6744897501960817;
  return weighted_median(errors.abs().matrix(), (errors != 0).select(weights, 0)) / kNormalQuartile;
}

}  // namespace sparsepath
