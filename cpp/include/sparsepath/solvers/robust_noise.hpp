// The noise level behind Huber's default threshold. The spread of y itself is mostly signal, and a
// threshold from that would let through any outlier of the signal's size. So fit a sparse model
// with that threshold, take the spread of what is left, and repeat while it still shrinks.
// The result does not depend on a solve's stopping rules, groups or penalties.
#pragma once

#include "sparsepath/solvers/pursuit.hpp"

namespace sparsepath {

namespace detail {

// The robust deviation of the residual at the pursuit's best size, by the extended BIC.
inline double spread_left_by_pursuit(Problem& problem) {
  constexpr Index kPatience = 16;
  const Design& design = problem.original();
  const double n = design.samples();
  const double price = std::log(n) + 2 * std::log(static_cast<double>(design.cols()));
  const double spare = n - static_cast<double>(length(problem.included()) + design.centred());
  Sweeper sweeper(design, problem.runtime(), kPatience);
  Pursuit pursuit(problem, sweeper, {});
  VectorXd estimates(design.cols());
  Eigen::ArrayXd left;
  double lowest = kInfinity;
  Index best = 0;
  while (true) {
    const MatrixXd& residual = pursuit.fit().residual();
    const auto size = static_cast<double>(pursuit.steps());
    const double score = n * std::log(residual.squaredNorm()) + price * size;
    if (score < lowest) lowest = score, best = pursuit.steps(), left = residual.col(0);
    if (pursuit.finished() || pursuit.steps() >= 2 * best + kPatience || 3 * size >= spare) break;
    pursuit.step(estimates, sweeper.sweep(residual, estimates));
  }
  // Clipping leaves the median alone, unless the threshold is too low; then the result raises it.
  left = (design.weights().array() > 0).select(left / design.weights().array().sqrt(), 0);
  const double shrinkage = std::max(spare - static_cast<double>(best), 1.0) / n;
  return robust_deviation(left, design.weights()) / std::sqrt(shrinkage) * problem.scale().unit;
}

}  // namespace detail

SPARSEPATH_DEFINITION double robust_noise_std(const Design& design, const ConstBlock& y,
                                              Runtime& runtime, const Model& model) {
  // Without noise the spread would shrink for ever, and the fits become slow ones of absolute
  // error.
  constexpr double kLeastShare = 1e-3, kSettled = 0.5;
  require(y.rows() == design.rows() && y.cols() == 1, "y needs one entry for each row of X");
  if (!y.allFinite()) throw NonFiniteInput("y");
  Model pilot;
  pilot.loss = Loss::kHuber;
  pilot.include = model.include;
  pilot.exclude = model.exclude;
  double noise = HuberLoss::centre_and_spread(design, y.col(0)).second;
  const double least = kLeastShare * noise;
  for (double before = kInfinity; noise < kSettled * before && noise > least;) {
    pilot.huber_delta = HuberLoss::kDefaultThreshold * noise;
    Problem problem(design, y, pilot, runtime);
    before = std::exchange(noise, std::max(detail::spread_left_by_pursuit(problem), least));
  }
  return noise;
}

}  // namespace sparsepath
