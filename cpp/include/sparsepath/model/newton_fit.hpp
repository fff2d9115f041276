// Unpenalised maximum likelihood on a growing set of columns, by Newton's method with step
// halving, each fit starting from the last. The intercept and included columns come first.
#pragma once

#include "sparsepath/model/least_squares.hpp"
#include "sparsepath/model/likelihood.hpp"

namespace sparsepath {

class NewtonFit {
 public:
  explicit NewtonFit(Problem& problem)
      : problem_(problem),
        likelihood_(problem),
        span_(problem),
        constants_(problem.original().centred() ? 1 : 0),
        matrix_(problem.rows(), constants_),
        coefs_(MatrixXd::Zero(constants_, problem.outputs())),
        predictors_(problem.rows(), problem.outputs()) {
    if (constants_ > 0) matrix_.col(0) = likelihood_.constant_column();
    for (const Index column : problem.included()) append(column);
    refit();
  }

  // Adds a column at zero, unless it depends on the others.
  bool append(Index column) {
    if (!span_.append(column)) return false;
    const Index k = coefs_.rows();
    grow(matrix_, matrix_.rows(), k + 1);
    problem_.read(column, matrix_.col(k));
    coefs_.conservativeResize(k + 1, Eigen::NoChange);
    coefs_.row(k).setZero();
    return true;
  }

  // Stops early at an iterate that separates the classes: then there is no minimiser.
  void refit() {
    const double samples = problem_.original().samples();
    deviance_ = evaluate(coefs_);
    for (int iteration = 0; iteration < 100 && coefs_.rows() > 0; ++iteration) {
      if (likelihood_.separated()) return;
      const double decrement = find_direction();
      double share = 1, reached = evaluate(coefs_ + direction_);
      // Close to the minimum the deviance is flat to rounding, and full steps are right.
      while (decrement > 1e-10 * samples && !(reached <= deviance_) && share > 1e-12) {
        share /= 2;
        reached = evaluate(coefs_ + share * direction_);
      }
      if (!(reached <= deviance_ + 1e-9 * samples)) return static_cast<void>(evaluate(coefs_));
      coefs_ += share * direction_;
      deviance_ = reached;
      if (decrement <= 1e-16 * samples) return;
    }
  }

  const Likelihood& likelihood() const { return likelihood_; }
  double deviance() const { return deviance_; }
  const Indices& columns() const { return span_.columns(); }
  Index constants() const { return constants_; }
  // The constant column if there is one, then columns(); and their coefficients.
  auto matrix() const { return matrix_.leftCols(coefs_.rows()); }
  const MatrixXd& coefs() const { return coefs_; }

 private:
  double evaluate(const MatrixXd& coefs) {
    combinations(ColumnLines<double>{reading(matrix_)}, coefs.rows(), matrix_.rows(),
                 reading(coefs), coefs.cols(), writing(predictors_));
    likelihood_.evaluate(predictors_);
    return likelihood_.deviance();
  }

  void correlate(const ConstBlock& vectors, Block out) {
    const auto line = [&](Index l, Index i) { return PlainLine<double>{&matrix_(i, l)}; };
    threaded_dots(line, vectors, out, 1, scratch_, problem_.runtime());
  }

  // Solves H d = g, and returns g'd. Adding one number to every class changes nothing, so the last
  // class is held still and the rows are then centred.
  double find_direction() {
    const Index k = coefs_.rows(), m = coefs_.cols(), free = std::max<Index>(1, m - 1);
    const MatrixXd& probabilities = likelihood_.probabilities();
    MatrixXd hessian(k * free, k * free), gradient(k, free), weighted(matrix_.rows(), k);
    correlate(likelihood_.residual().leftCols(free), gradient);
    for (Index c = 0; c < free; ++c) {
      for (Index d = 0; d <= c; ++d) {
        const VectorXd curvature =
            probabilities.col(c).array() * ((c == d ? 1 : 0) - probabilities.col(d).array());
        weighted = curvature.asDiagonal() * matrix();
        correlate(weighted, hessian.block(d * k, c * k, k, k));
      }
    }
    // Saturated rows make H singular; a direction without curvature gets no step.
    const double flat = 1e-14 * hessian.diagonal().maxCoeff();
    Cholesky factor(1, k * free);
    for (Index j = 0; j < k * free; ++j) {
      problem_.runtime().poll();
      auto row = hessian.col(j).head(j);
      factor.forward(row);
      const double squared_pivot = hessian(j, j) - row.squaredNorm();
      factor.append(row, squared_pivot > flat ? std::sqrt(squared_pivot) : 1e100);
    }
    direction_.setZero(k, m);
    direction_.leftCols(free) = gradient;
    Eigen::Map<VectorXd> flattened(direction_.data(), k * free);
    factor.forward(flattened);
    const double decrement = flattened.squaredNorm();
    factor.backward(flattened);
    if (m > 1) direction_.colwise() -= direction_.rowwise().mean().eval();
    return decrement;
  }

  Problem& problem_;
  Likelihood likelihood_;
  LeastSquares span_;  // only tells dependent columns
  Index constants_;
  MatrixXd matrix_, coefs_, direction_, predictors_;
  double deviance_ = 0;
  Scratch scratch_;
};

// Writes a model whose first `constants` (0 or 1) rows of coefficients are the constant column's.
inline void write_with_constant(Problem& problem, const Indices& columns, const ConstBlock& coefs,
                                Index constants, double residual_norm, Point& point) {
  VectorXd intercept = VectorXd::Zero(coefs.cols());
  if (constants > 0) intercept = coefs.row(0) / std::sqrt(problem.original().samples());
  problem.write(columns, coefs.bottomRows(length(columns)), residual_norm, point, intercept.data());
}

}  // namespace sparsepath
