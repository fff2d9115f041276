// y as every solver sees it: centred and weighted like the columns, and scaled by a power of two
// to a norm near 1, so that nothing downstream overflows or depends on y's units.
#pragma once

#include "sparsepath/design/design.hpp"

namespace sparsepath {

struct ResponseScale {
  double unit = 1;      // the caller's y is `unit` times the standardised one
  double norm = 0;      // of the standardised y
  double raw_norm = 0;  // the same before centring, which is what the data's rounding follows

  // The largest residual that the data's rounding could explain.
  double noise(double epsilon, Index terms, double coef_norm) const {
    return tolerance::of_response(epsilon, norm, raw_norm, terms, coef_norm);
  }
};

// Standardises y (n by m) in place. `means` gets design.parts() entries for each column.
inline ResponseScale standardise(const Design& design, Eigen::Map<MatrixXd> y, double* means) {
  const Index parts = design.parts(), n = y.rows() / parts;
  Eigen::Map<VectorXd> all_means(means, parts * y.cols());
  all_means.setZero();
  for (Index v = 0; v < y.cols(); ++v) {
    if (design.centred() && parts == 1) {
      means[v] = subtract_mean(y.col(v), design.weights(), design.samples());
    }
    for (Index part = 0; design.centred() && parts == 2 && part < 2; ++part) {
      const auto rows = Eigen::seqN(part, n, 2);
      means[2 * v + part] = subtract_mean(y.col(v)(rows), design.weights()(rows), design.samples());
    }
    if (design.weighted()) y.col(v).array() *= design.root_weights().array();
  }
  const double norm = safe_norm(Eigen::Map<const VectorXd>(y.data(), y.size()));
  if (!std::isfinite(norm)) throw NonFiniteInput("y");
  const double unit = norm > 0 ? std::ldexp(1.0, std::max(std::ilogb(norm), -1000)) : 1;
  y *= 1 / unit;
  const double offset = design.centred() ? safe_norm(all_means) * std::sqrt(design.samples()) : 0;
  return {unit, norm / unit, (norm + offset) / unit};
}

}  // namespace sparsepath
