// The minimum of a smooth loss, with the model's ridge, on a growing set of columns: Newton's
// method, each fit starting from the last. The intercept and included columns come first.
//
// A ridge keeps the Hessian from changing much. Then its factor is kept from step to step and from
// fit to fit, until the steps that this has wasted would have paid for a new one.
#pragma once

#include "sparsepath/loss/line_search.hpp"
#include "sparsepath/model/least_squares.hpp"
#include "sparsepath/model/secant_memory.hpp"

namespace sparsepath {

class NewtonFit {
 public:
  explicit NewtonFit(Problem& problem)
      : problem_(problem),
        loss_(problem.make_loss()),
        hessian_(problem.make_loss(), problem.outputs(), problem.runtime()),
        span_(problem),
        constants_(problem.original().centred() && !loss_->ignores_common_level() ? 1 : 0),
        matrix_(problem.rows(), constants_),
        coefs_(MatrixXd::Zero(constants_, problem.outputs())),
        ridges_(VectorXd::Zero(constants_)),
        predictors_(MatrixXd::Zero(problem.rows(), problem.outputs())),
        change_(predictors_) {
    if (constants_ > 0) matrix_.col(0) = loss_->constant_column();
    for (const Index column : problem.included()) append(column);
    loss_->evaluate(predictors_);
    deviance_ = loss_->deviance();
    refit();
  }

  // Adds a column at zero, unless it has no ridge and depends on the others.
  bool append(Index column) {
    const double ridge = problem_.ridge_weight(column);
    if (ridge == 0 && !span_.append(column)) return false;
    ridged_ = ridged_ || ridge > 0;
    columns_.push_back(column);
    const Index k = coefs_.rows();
    grow(matrix_, matrix_.rows(), k + 1);
    problem_.read(column, matrix_.col(k));
    coefs_.conservativeResize(k + 1, Eigen::NoChange);
    coefs_.row(k).setZero();
    ridges_.conservativeResize(k + 1);
    ridges_[k] = ridge;
    return true;
  }

  // Stops early at an iterate which shows that there is no minimiser.
  void refit() {
    const double size = problem_.response().deviance_size;
    memory_.clear();
    find_descent();
    double promised = kInfinity;
    for (int iteration = 0; iteration < kMostIterations && coefs_.rows() > 0; ++iteration) {
      if (falls_for_ever()) return;
      const bool exact = !ridged_ || wasted_ >= price();
      const double decrement = find_direction(exact);
      if (!exact) note_progress(decrement / promised);
      promised = decrement;
      // An exact step squares the error that is left, and another only shrinks it.
      const bool last = decrement <= (exact ? kEpsilon / 2 * size
                                            : tolerance::kLastFall * std::min(deviance_, size));
      const double share =
          move(decrement, last, tolerance::kFlatDeviance * std::max(deviance_, size));
      if (last || (exact && share == 0)) return;
      if (share < 1) wasted_ += price() / 2;
      previous_descent_.swap(descent_);
      find_descent();
      if (ridged_) memory_.add(share * direction_, previous_descent_ - descent_);
    }
  }

  bool falls_for_ever() const { return recedes_ || (!ridged_ && loss_->falls_for_ever()); }
  bool recedes() const { return recedes_; }
  const SmoothLoss& loss() const { return *loss_; }
  double deviance() const { return deviance_; }
  const Indices& columns() const { return columns_; }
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
    if (loss_->ignores_common_level()) point.intercept[0] = 0;
  }

 private:
  static constexpr int kMostIterations = 200;
  // A step is worth its cost in full if it leaves this share of the decrement.
  static constexpr double kGoodProgress = 1.0 / 8192;

  ColumnLines<double> lines() const { return {reading(matrix_)}; }
  double price() const {
    return hessian_.price(static_cast<double>(matrix_.rows()), static_cast<double>(coefs_.rows()));
  }
  void note_progress(double left) {
    if (left > kGoodProgress)
      wasted_ += 1 - std::log(std::min(left, 1.0)) / std::log(kGoodProgress);
  }

  // Minus the gradient.
  void find_descent() {
    descent_.resizeLike(coefs_);
    dots(lines(), coefs_.rows(), matrix_.rows(), reading(loss_->residual()), coefs_.cols(),
         writing(descent_));
    descent_ -= ridges_.asDiagonal() * coefs_;
  }

  // Solves H d = descent. Returns descent'd, the fall in penalised deviance that d promises.
  double find_direction(bool exact) {
    if (exact) {
      hessian_.restart(predictors_);
      memory_.clear();
      wasted_ = ridged_ ? 0 : kInfinity;
    }
    hessian_.extend(matrix(), ridges_);
    direction_ = descent_;
    memory_.solve(hessian_, direction_);
    return descent_.cwiseProduct(direction_).sum();
  }

  // Takes the whole step, or as much of it as pays. Returns that share.
  double move(double decrement, bool whole, double slack) {
    combinations(lines(), coefs_.rows(), matrix_.rows(), reading(direction_), coefs_.cols(),
                 writing(change_));
    const auto pull = ridges_.asDiagonal() * direction_;
    const Parabola ridge{pull.cwiseProduct(coefs_).sum(), pull.cwiseProduct(direction_).sum()};
    const double share =
        whole ? 1 : search_line(*loss_, predictors_, change_, decrement, deviance_ + slack, ridge);
    coefs_ += share * direction_;
    predictors_ += share * change_;
    recedes_ = !ridged_ &&
               (loss_->falls_for_ever_along(change_) || loss_->falls_for_ever_along(predictors_));
    if (whole) loss_->evaluate(predictors_);
    deviance_ = loss_->deviance();
    return share;
  }

  Problem& problem_;
  std::unique_ptr<SmoothLoss> loss_;
  HessianFactor hessian_;
  SecantMemory memory_;
  LeastSquares span_;  // only tells dependent columns
  Index constants_;
  Indices columns_;
  MatrixXd matrix_, coefs_;
  VectorXd ridges_;
  MatrixXd predictors_, change_, descent_, previous_descent_, direction_;
  double deviance_ = 0;
  double wasted_ = kInfinity;  // steps, since the factor was new
  bool ridged_ = false;
  bool recedes_ = false;  // the last step showed that there is no minimiser
};

}  // namespace sparsepath
