// How much of a step to take. Along a line the loss is convex, so its slope rises, and the search
// is for a place where that is near 0. Unlike the deviance, the slope keeps its digits near the
// minimum, and beside outliers of any size.
#pragma once

#include "sparsepath/loss/loss.hpp"

namespace sparsepath {

// What a penalty adds to half the deviance along the line.
struct Parabola {
  double slope = 0, curvature = 0;
};

// Returns the share of `change` to add to `predictors`, and leaves the loss evaluated there. At the
// start the loss falls at this `rate` along the change, and its deviance is at most `ceiling`.
inline double search_line(SmoothLoss& loss, const ConstBlock& predictors, const ConstBlock& change,
                          double rate, double ceiling, Parabola penalty = {}) {
  constexpr int kMostTrials = 100;
  constexpr double kLevel = 0.25, kMargin = 0.1;
  double low = 0, high = 1, low_rate = rate, high_rate = 0, share = 1;
  MatrixXd moved;
  for (int trial = 0; trial < kMostTrials; ++trial) {
    loss.evaluate(moved = predictors + share * change);
    const double left =
        loss.residual().cwiseProduct(change).sum() - penalty.slope - share * penalty.curvature;
    const double charged = share * (2 * penalty.slope + share * penalty.curvature);
    if (left >= 0 ? trial == 0 || left <= kLevel * rate
                  : -left <= kLevel * rate && loss.deviance() + charged <= ceiling) {
      return share;
    }
    (left >= 0 ? low : high) = share;
    (left >= 0 ? low_rate : high_rate) = std::isnan(left) ? -kInfinity : left;
    const double secant = low_rate / (low_rate - high_rate);
    share = low + (high - low) * (trial % 3 == 2 ? 0.5 : std::clamp(secant, kMargin, 1 - kMargin));
  }
  loss.evaluate(moved = predictors + low * change);
  return low;
}

}  // namespace sparsepath
