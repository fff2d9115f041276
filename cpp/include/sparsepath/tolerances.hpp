// What rounding means: every threshold that tells a number from noise. Sizes are those of the
// standard form, in which columns have norm 1 and y has a norm near 1.
#pragma once

#include <cmath>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath::tolerance {

// ---- Two sources of rounding

// Arithmetic: the relative error that this precision leaves in a sum of n products.
inline double of_sum(Index n, double epsilon = kEpsilon) {
  return (4 + std::sqrt(static_cast<double>(n))) * epsilon;
}

// Data: how well a stored number is known, relative to its size before centring. A float is usually
// a double rounded once, and a double the end of a short computation.
inline double of_data(double epsilon) { return std::max(epsilon, 16 * kEpsilon); }

// ---- Columns

// Whether a column is new, or is the others' sum to within rounding. It lies at `distance` from
// their span, where its coefficients have norm `expansion`. Centring magnifies the rounding of its
// entries, but that counts against this column alone. With no others, this tells a dead column.
struct Independence {
  double data, arithmetic;

  bool holds(double distance, double magnification, double expansion = 0) const {
    return distance > data * (magnification + expansion) + 2 * arithmetic * (1 + expansion);
  }
};

// ---- Residuals

// Coefficients beyond this multiple of |y| cancel each other, and mark a fit as ill-conditioned.
inline constexpr double kLargeCoefs = 30;

// The size of the terms that a residual is summed from.
inline double size_of_terms(double y_norm, double coef_norm) {
  return y_norm + std::min(coef_norm, kLargeCoefs * y_norm);
}

// The largest residual that rounding could explain, if y was summed from `terms` columns and stored
// with this epsilon. `raw_norm` is y's norm before centring.
inline double of_response(double epsilon, double y_norm, double raw_norm, Index terms,
                          double coef_norm) {
  const double size = std::hypot(raw_norm, std::min(coef_norm, kLargeCoefs * y_norm));
  return (1 + std::sqrt(static_cast<double>(terms)) / 3) *
         (of_data(epsilon) * size + kEpsilon * coef_norm);
}

// A residual below of_response() may still hold signal, which rounding errors, having random signs,
// cannot mimic: by Hoeffding's inequality, none of p columns u explains much more of them than
// sqrt(2 log 2p) |u * r|. This tells whether a column stands out from that. It explains a part of
// norm `explained` of the residual r, which has the `spare` share of its rows left to vary in.
inline bool stands_out(double explained, const ConstVector& column, const ConstBlock& residual,
                       double spare, Index features) {
  const double deviations = std::sqrt(2 * std::log(2 * static_cast<double>(features))) + 0.5;
  return explained * std::sqrt(spare) > deviations * (column.asDiagonal() * residual).norm();
}

// ---- The Cholesky factor, which alone loses epsilon / pivot^2

// Below this pivot, or this share of y left, a solution is refined against its true residual.
inline constexpr double kSmallPivot = 1e-2, kSmallResidual = 1e-4;
// The least that a Gram matrix is trusted with, as a pivot or a singular value: 10 digits are left.
inline constexpr double kSmallestGramPivot = 1e-3;
// A projection is complete once this share of what is left lies in the span, and has failed if
// more than kSmallPivot stays there.
inline constexpr double kProjected = 1e-9;
// A correction this small, relative to what it corrects, is rounding.
inline constexpr double kConverged = 1e3 * kEpsilon;
// A group brings its near copies along unasked, and one this near would swamp the fit in rounding.
inline constexpr double kNearCopy = 1e-10;
// A squared distance that is kept by subtraction is measured anew once this share of it is left.
inline constexpr double kCancelledSquare = kSmallestGramPivot * kSmallestGramPivot;

// ---- OMP by Gram arithmetic

// How far it goes in one precision, where X is there to check against.
struct GramTrust {
  double smallest_pivot;   // below this, one refinement may not be enough
  double unrefined_pivot;  // above this, the coefficients need none
  double residual_share;   // of |r|^2, that the bound on its error may be if r is not formed
};
// At the smallest pivots, 10 and 4 digits are left before refinement; at the others, 13 and 6.
inline constexpr GramTrust kDoubleGram{kSmallestGramPivot, 0.03, 1e-10},
    kFloatGram{0.03, 0.3, 1e-4};
// A residual is refined if the bound on its error is more than this share of it.
inline constexpr double kUnrefinedShare = 1e-3;
// The rounding of a mean leaves a constant in a centred column, whose square stays in the Gram
// matrix. Up to this magnification, 1 / sqrt(epsilon), that square is rounding too.
inline constexpr double kLargestGramMagnification = 0x1p26;

// A Gram matrix that comes from the caller is taken to be good to this many of its epsilons, which
// is of_sum() for 150 rows. Its |y|^2 may fall short of a correlation by the share below.
inline constexpr double kGivenGram = 16, kGivenNormSlack = 1e-3;
// With nothing to refine against, coefficients lose epsilon |L^-1|^2. About a third of the
// digits stay.
inline double most_gram_amplification(double epsilon) { return 0.5 / std::cbrt(epsilon); }

// ---- Losses

// A direction in which a loss never rises may be wrong in any row by this share of its largest
// entry.
inline constexpr double kRecession = 1e-9;

// ---- Iterations

// An iteration's residual whose cosine with every column is below this is as short as it gets.
inline constexpr double kRightAngle = 1e-9;

// ---- Ties

// Times, and duals at their bound, that differ by this share are the same.
inline constexpr double kSameKnot = 64 * kEpsilon;
// However much rounding a dual has gathered, it has not arrived while this far from its bound.
inline constexpr double kWidestDualTie = 1e-10;
// The same for a greedy choice, relative to the scores that a refined residual can still have.
inline constexpr double kWidestScoreTie = 1e-6;

// A time that misses a Bregman iterate by this share, the rounding of a sum of steps, is its time.
inline constexpr double kSameIterate = 450 * kEpsilon;

// ---- Losses

// |r|^2 from Gram arithmetic is known to this share of |y|^2, so below the second share fewer than
// ten of its digits are left.
inline constexpr double kFlatSquares = 4 * kConverged, kCancelledSquares = 0x1p36 * kEpsilon;
// A change in a deviance below this share of an empty model's may be rounding: it is a sum of
// logarithms, each of a difference of predictors that may be large.
inline constexpr double kFlatDeviance = 0x1p18 * kEpsilon;
// A step that promises to lower a deviance by this share moves the fit by about 1e-9 of its size.
inline constexpr double kLastFall = kEpsilon / 256;
// A logit must lead by this much to separate, or rounding would decide between tied classes.
inline constexpr double kClearLead = 0x1p22 * kEpsilon;
// Saturated rows make a Hessian singular. This share of its largest diagonal entry is rounding.
inline constexpr double kFlatCurvature = 64 * kEpsilon;

// ---- Range

// Factors between this and its inverse can be multiplied and squared.
inline constexpr double kSmallestFactor = 1e-50;

// Squares of numbers in this range neither overflow nor lose digits to underflow.
inline bool is_safe_square(double sum_of_squares) {
  return sum_of_squares > 1e-250 && sum_of_squares < 1e250;
}

}  // namespace sparsepath::tolerance
