// A model's penalties as data of the standard form.
#pragma once

#include "sparsepath/design/design.hpp"
#include "sparsepath/model/options.hpp"

namespace sparsepath {

// What each column's score is divided by; empty if nothing is. `parts` is 2 for a complex X.
inline VectorXd column_factors(const Model& model, Index columns, Index parts = 1) {
  const Indices& groups = model.groups;
  VectorXd factors = model.penalty_factor;
  if (groups.empty() && factors.size() == 0) return factors;
  Index count = columns / parts;
  if (!groups.empty()) {
    const auto [lowest, highest] = std::minmax_element(groups.begin(), groups.end());
    require(length(groups) == count, "groups needs one label per column");
    require(*lowest >= 0 && *highest < count, "group labels must lie between 0 and p - 1");
    count = *highest + 1;
  }
  if (factors.size() == 0) {
    factors.setZero(count);
    for (const Index group : groups) ++factors[group];
    factors = factors.cwiseMax(1).cwiseSqrt();
  }
  require(factors.size() == count, "penalty_factor needs one entry for each column, or each group");
  require((factors.array() >= tolerance::kSmallestFactor &&
           factors.array() <= 1 / tolerance::kSmallestFactor)
              .all(),
          "penalty_factor must lie between 1e-50 and 1e50");
  VectorXd of_column(columns);
  for (Index j = 0; j < columns; ++j)
    of_column[j] = factors[groups.empty() ? j / parts : groups[j / parts]];
  return of_column;
}

// The ridge turns |r|^2 into |r|^2 + sum_j weight_j b_j^2, for the unit columns' coefficients b.
// That is least squares with one more row for each column, which holds sqrt(weight_j) in that
// column alone.
inline double ridge_weight(const Design& design, double ridge, Index column) {
  const double scaled_norm = design.score_scales()[column] * design.largest_scaled_norm();
  return std::min(ridge * design.samples() / scaled_norm / scaled_norm,
                  1 / tolerance::kSmallestFactor / tolerance::kSmallestFactor);
}

}  // namespace sparsepath
