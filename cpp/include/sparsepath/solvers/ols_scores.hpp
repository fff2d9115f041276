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
    sweeper_.sweep_exactly(vectors_, products_);
    squares_ -= products_.col(1).cwiseAbs2();
    for (Index j = 0; j < factors.size(); ++j) {
      if (squares_[j] >= tolerance::kCancelledSquare * last_exact_[j] || factors[j] == 0) continue;
      // Cancellation has taken too many digits. Without a correlation the distance does not matter.
      if (std::abs(products_(j, 0)) <= fit_.floor()) continue;
      problem_.runtime().poll();
      squares_[j] = last_exact_[j] = std::pow(fit_.distance(j), 2);
      if (squares_[j] == 0) factors[j] = 0;
    }
    // Rounding of a short distance must not win a tie.
    const auto longest = squares_.array().max(std::numeric_limits<double>::min()) +
                         4 * kEpsilon * last_exact_.array();
    factors = (factors.array() > 0).select(inverse_penalties_ / longest.sqrt(), 0);
    return products_.col(0);
  }

 private:
  Problem& problem_;
  Sweeper& sweeper_;
  LeastSquares& fit_;
  MatrixXd vectors_, products_;  // r and the newest q, and U' times them
  VectorXd squares_, last_exact_;
  Eigen::ArrayXd inverse_penalties_;
};

}  // namespace sparsepath
