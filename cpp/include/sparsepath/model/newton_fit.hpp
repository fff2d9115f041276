// The minimum of a smooth loss on a growing set of columns, by Newton's method with step halving,
// each fit starting from the last. The intercept and included columns come first.
#pragma once

#include "sparsepath/model/hessian_factor.hpp"
#include "sparsepath/model/least_squares.hpp"

namespace sparsepath {

class NewtonFit {
 public:
  explicit NewtonFit(Problem& problem)
      : problem_(problem),
        loss_(problem.make_loss()),
        hessian_(*loss_, problem.outputs(), problem.runtime()),
        span_(problem),
        constants_(problem.original().centred() && !loss_->ignores_common_level() ? 1 : 0),
        matrix_(problem.rows(), constants_),
        coefs_(MatrixXd::Zero(constants_, problem.outputs())),
        predictors_(problem.rows(), problem.outputs()) {
    if (constants_ > 0) matrix_.col(0) = loss_->constant_column();
    for (const Index column : problem.included()) append(column);
    deviance_ = evaluate(coefs_);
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

  // Stops early at an iterate which shows that there is no minimiser.
  void refit() {
    const double size = std::pow(problem_.scale().norm, 2);
    for (int iteration = 0; iteration < kMostIterations && coefs_.rows() > 0; ++iteration) {
      if (loss_->falls_for_ever()) return;
      const double decrement = find_direction();
      double share = 1, reached = evaluate(coefs_ + direction_);
      // Close to the minimum the deviance is flat to rounding, and full steps are right.
      while (decrement > tolerance::kFlatDeviance * size && !(reached <= deviance_) &&
             share > kShortestStep) {
        share /= 2;
        reached = evaluate(coefs_ + share * direction_);
      }
      if (!(reached <= deviance_ + 16 * tolerance::kFlatDeviance * size))
        return static_cast<void>(evaluate(coefs_));
      coefs_ += share * direction_;
      deviance_ = reached;
      if (decrement <= kEpsilon / 2 * size) return;
    }
  }

  const SmoothLoss& loss() const { return *loss_; }
  double deviance() const { return deviance_; }
  const Indices& columns() const { return span_.columns(); }
  // The constant column if there is one, then columns(); and their coefficients.
  auto matrix() const { return matrix_.leftCols(coefs_.rows()); }
  const MatrixXd& coefs() const { return coefs_; }

  // Writes a model of the constant column, if there is one, and these columns.
  void write(const Indices& columns, const ConstBlock& coefs, double deviance, Point& point) const {
    VectorXd intercept = VectorXd::Zero(coefs.cols());
    if (constants_ > 0) {
      intercept = coefs.row(0) * problem_.scale().unit / std::sqrt(problem_.original().samples());
    }
    problem_.write(columns, coefs.bottomRows(length(columns)), std::sqrt(deviance), point,
                   intercept.data());
  }

 private:
  static constexpr int kMostIterations = 100;
  static constexpr double kShortestStep = 0x1p-40;

  double evaluate(const MatrixXd& coefs) {
    combinations(ColumnLines<double>{reading(matrix_)}, coefs.rows(), matrix_.rows(),
                 reading(coefs), coefs.cols(), writing(predictors_));
    loss_->evaluate(predictors_);
    return loss_->deviance();
  }

  // Solves H d = g for minus the gradient g. Returns g'd, the fall in deviance that d promises.
  double find_direction() {
    descent_.resizeLike(coefs_);
    dots(ColumnLines<double>{reading(matrix_)}, coefs_.rows(), matrix_.rows(),
         reading(loss_->residual()), coefs_.cols(), writing(descent_));
    hessian_.clear();
    hessian_.extend(matrix());
    direction_ = descent_;
    hessian_.solve(direction_);
    return descent_.cwiseProduct(direction_).sum();
  }

  Problem& problem_;
  std::unique_ptr<SmoothLoss> loss_;
  HessianFactor hessian_;
  LeastSquares span_;  // only tells dependent columns
  Index constants_;
  MatrixXd matrix_, coefs_, descent_, direction_, predictors_;
  double deviance_ = 0;
};

}  // namespace sparsepath
