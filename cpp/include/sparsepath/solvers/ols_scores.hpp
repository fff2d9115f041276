// The "ols" rule. Adding u_j lowers |r|^2 by (u_j'r)^2 / d_j^2, where d_j is its distance from the
// span so far. So the rule is the usual one with the score factor 1 / d_j, and each new direction q
// of the span takes (u_j'q)^2 off d_j^2. A ridge's rows count in d_j and in the norm of q.
#pragma once

#include "sparsepath/model/least_squares.hpp"
#include "sparsepath/screen/sweeper.hpp"

namespace sparsepath {

class OlsScores {
 public:
  OlsScores(Problem& problem, Sweeper& sweeper, LeastSquares& fit)
      : problem_(problem),
        sweeper_(sweeper),
        fit_(fit),
        vectors_(MatrixXd::Zero(problem.rows(), 2)),
        products_(problem.cols(), 2),
        squares_(VectorXd::Ones(problem.cols())),
        last_exact_(squares_),
        inverse_penalties_(problem.cols()) {
    for (Index k = 0; k < problem.projection().basis().cols(); ++k) {
      auto direction = vectors_.col(0);
      // After compression the columns are projected already, and only their norms tell.
      if (&problem.design() != &problem.original()) break;
      direction = problem.projection().basis().col(k);
      sweeper.sweep_exactly(direction, products_.col(0));
      squares_ -= products_.col(0).cwiseAbs2();
    }
    for (Index j = 0; &problem.design() != &problem.original() && j < problem.cols(); ++j) {
      problem.design().read(0, j, vectors_.col(0));
      squares_[j] = vectors_.col(0).squaredNorm();
    }
    for (Index j = 0; j < problem.cols(); ++j) {
      squares_[j] += problem.ridge_weight(j);
      inverse_penalties_[j] = 1 / problem.penalty_factor(j);
    }
  }

  // Call before a column joins the fit.
  void note(Index column) {
    const double distance = fit_.distance(column);
    vectors_.col(1) = fit_.remainder() * (distance > 0 ? 1 / distance : 0);
  }

  // The correlations with the residual. Sets the factor of each column that still has one.
  auto sweep(VectorXd& factors) {
    vectors_.col(0) = fit_.residual();
    radius_ = sweeper_.sweep_exactly(vectors_, products_);
    squares_ -= products_.col(1).cwiseAbs2();
    for (Index j = 0; j < factors.size(); ++j) {
      // Cancellation has taken too many digits. Without a correlation the distance does not matter.
      if (squares_[j] < tolerance::kCancelledSquare * last_exact_[j] && factors[j] > 0 &&
          std::abs(products_(j, 0)) > fit_.floor())
        measure(j, factors);
    }
    // Rounding of a short distance must not win a tie, so each is taken at its longest. Where even
    // so the best is in doubt, the leader and its contenders are measured. Of those known
    // well enough to be truly tied, the first few will do.
    errors_ = 4 * radius_ * last_exact_.array().sqrt();
    const auto factor_at = [&](const auto& squares) {
      return inverse_penalties_ / squares.max(std::numeric_limits<double>::min()).sqrt();
    };
    factors = (factors.array() > 0).select(factor_at(squares_.array().max(0.0) + errors_), 0);
    const auto sizes = products_.col(0).array().abs();
    const double slack = fit_.tie_radius() + radius();
    Index leader = 0;
    const double sure = std::max(0.0, (factors.array() * (sizes - slack)).maxCoeff(&leader));
    contenders_.clear();
    const auto blurred = [&](Index j) {
      return radius() > tolerance::kWidestScoreTie * sizes[j] ||
             errors_[j] > tolerance::kWidestScoreTie * squares_[j];
    };
    for (Index j = 0; j < factors.size(); ++j) {
      const double most = inverse_penalties_[j] * (sizes[j] + slack);
      if (j != leader && factors[j] > 0 && sizes[j] > fit_.floor() &&
          most * most >= sure * sure * (squares_[j] - errors_[j]) &&
          (length(contenders_) < kMostContenders || blurred(j)))
        contenders_.push_back(j);
    }
    if (!contenders_.empty() && factors[leader] > 0) contenders_.push_back(leader);
    for (const Index j : contenders_) measure(j, factors);
    return products_.col(0);
  }
  // The error of those correlations.
  double radius() const { return radius_ * vectors_.col(0).norm(); }

 private:
  static constexpr Index kMostContenders = 8;

  void measure(Index j, VectorXd& factors) {
    problem_.runtime().poll();
    const double distance = fit_.distance(j);
    squares_[j] = last_exact_[j] = distance * distance;
    factors[j] = distance > 0 ? inverse_penalties_[j] / distance : 0;
  }

  Problem& problem_;
  Sweeper& sweeper_;
  LeastSquares& fit_;
  MatrixXd vectors_, products_;  // r and the newest q, and U' times them
  VectorXd squares_, last_exact_;
  Eigen::ArrayXd inverse_penalties_, errors_;  // the errors of the squared distances
  double radius_ = 0;
  Indices contenders_;
};

}  // namespace sparsepath
