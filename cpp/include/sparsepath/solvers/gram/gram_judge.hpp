// Settles the doubts of Gram arithmetic where G and X'y are all there is. They are taken as exact
// for choosing among columns, so ties are narrow. What counts as zero follows their own precision.
#pragma once

#include "sparsepath/solvers/gram/pursuit.hpp"

namespace sparsepath {

class GramJudge {
 public:
  explicit GramJudge(const Model& /*model*/) {}

  // `epsilon` is the data's. The standardised y has norm 1 or 0, or NaN if that is unknown.
  void look_at(double epsilon, double y_norm) {
    if (epsilon != epsilon_) most_amplification_ = tolerance::most_gram_amplification(epsilon);
    epsilon_ = epsilon;
    y_squares_ = y_norm * y_norm;
  }

  double rounding() const { return tolerance::kGivenGram * kEpsilon; }
  // An unknown y was scaled by its largest correlation, and is somewhat longer than that.
  double y_norm() const { return std::isnan(y_squares_) ? 2 : 1; }
  double most_amplification() const { return most_amplification_; }
  double floor(const GramFactor<double>& factor) const {
    return std::max(2.0, coarseness() / 2) * factor.first_order_error();
  }
  double residual_doubt(const GramFactor<double>& factor) const {
    return tolerance::kLargeCoefs * coarseness() * factor.residual_error();
  }
  double noise_doubt(const GramFactor<double>& /*factor*/) const { return 0; }

  // An included column that depends on those before it adds nothing.
  bool skips(double squared_pivot, const GramFactor<double>& factor) const {
    require(squared_pivot > -0.1, "G is not a Gram matrix: it is not positive semidefinite");
    return squared_pivot <= 2 * coarseness() * factor.distance_error();
  }
  StopReason refused(double squared_pivot, const GramFactor<double>& factor, const StopRule& stop) {
    return skips(squared_pivot, factor) && vanished(factor) ? natural_end(factor, stop, true)
                                                            : StopReason::kPrecision;
  }

  // Correlations resolve more than the residual does, so a lost residual ends nothing yet.
  JudgedResidual measure(const GramFactor<double>& factor, const StopRule& /*stop*/) {
    return {y_squares_ == 0 ? 0 : std::sqrt(vanished(factor) ? squares_error_ : squares_), {}};
  }

  JudgedPick settle(const GramCorrelations<double>& state, const Leader& /*leader*/,
                    const StopRule& stop) {
    const GramFactor<double>& factor = state.factor();
    auto coefs = scratch_.vector(factor.size());
    factor.solve(coefs.data());
    const double terms = 1 + coefs.norm() / y_norm();
    auto table = scratch_.matrix(state.features(), 2);
    auto sizes = table.col(0), factors = table.col(1);
    double sure = 0;
    for (Index j = 0; j < factors.size(); ++j)
      sure = std::max(sure, state.score_factor(j) * (state.magnitude(j) - floor(factor)));
    for (Index j = 0; j < factors.size(); ++j) {
      sizes[j] = state.magnitude(j);
      factors[j] = state.score_factor(j);
      if (sizes[j] * factor.amplification() <= floor(factor) ||
          !state.may_reach_by_distance(j, sure))
        continue;
      // A column near the span scores highly with a faint correlation, whose error grows only with
      // its own coefficients and y's. Rescaling narrows its interval and keeps its score.
      const double squared_spread = state.squared_spread(j, expansion_);
      const double sharpness =
          std::max(1.0, factor.amplification() / (terms * std::sqrt(squared_spread)));
      sizes[j] *= sharpness;
      factors[j] = state.close_score_factor(j, squared_spread) / sharpness;
    }
    const TieRule rule{factor.first_order_error(), floor(factor)};
    const Index winner = rule.winner({sizes.data(), factors.data(), factors.size()}, tied_);
    if (winner >= 0) return {winner};
    for (Index i = 0; i < factor.size(); ++i) factors[factor.columns()[i]] = 0;
    return {-1, natural_end(factor, stop, factors.any())};
  }

  bool conclude(const GramFactor<double>& factor, Fit& fit) const {
    factor.solve(fit.coef.data());
    const double left = squares(factor, fit.coef.data());
    for (Index i = 0; i < factor.size(); ++i) {
      if (factor.ridge(i) == 0 && std::abs(fit.coef[i]) <= floor(factor) / 2) fit.coef[i] = 0;
    }
    fit.intercept[0] = 0;
    fit.residual_norm = left < 0 ? 0 : std::sqrt(left);
    return true;
  }

 private:
  double coarseness() const { return epsilon_ / kEpsilon; }
  double squares(const GramFactor<double>& factor, const double* coefs) const {
    return y_squares_ - factor.explained() - factor.penalty(coefs);
  }

  // Whether |r|^2 is lost in its error, which grows with |y|^2 + |b|^2.
  bool vanished(const GramFactor<double>& factor) {
    squares_ = y_squares_;
    if (std::isnan(y_squares_)) return false;
    auto coefs = scratch_.vector(factor.size());
    factor.solve(coefs.data());
    coef_norm_ = coefs.norm();
    squares_error_ = tolerance::kGivenGram * epsilon_ * (1 + coef_norm_ * coef_norm_) / 2;
    squares_ = squares(factor, coefs.data());
    return squares_ <= squares_error_;
  }

  // No correlation is left above the floor. After much cancellation that proves little.
  StopReason natural_end(const GramFactor<double>& factor, const StopRule& stop,
                         bool columns_left) {
    if (y_squares_ == 0) return stop.natural_end(true);
    // A fit is exact only if a ridge's penalty has vanished too.
    const bool lost = vanished(factor);
    const bool exact = lost && y_squares_ - factor.explained() <= squares_error_;
    const bool unresolved =
        (lost && stop.residual >= 0) ||
        (exact ? coef_norm_ > tolerance::kLargeCoefs
               : columns_left && factor.amplification() > tolerance::kLargeCoefs);
    return unresolved ? StopReason::kPrecision : stop.natural_end(exact);
  }

  double epsilon_ = 0, most_amplification_ = 0, y_squares_ = 0;
  double coef_norm_ = 0, squares_ = 0, squares_error_ = 0;  // as of the last call of vanished()
  Scratch scratch_, expansion_;
  Indices tied_;
};

}  // namespace sparsepath
