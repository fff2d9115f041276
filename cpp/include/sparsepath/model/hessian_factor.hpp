// The Cholesky factor of a loss's Hessian in the coefficients (k by outputs) of some columns. The
// unknowns are ordered column by column, so a new column only adds a border.
//
// Where adding one number to all outputs changes nothing, the Hessian is singular. Then the last
// output is held still, and each row of a solution is centred afterwards.
#pragma once

#include "sparsepath/linalg/cholesky.hpp"
#include "sparsepath/linalg/products.hpp"
#include "sparsepath/loss/loss.hpp"

namespace sparsepath {

class HessianFactor {
 public:
  // The factor keeps this loss at the predictors whose curvature it holds.
  HessianFactor(std::unique_ptr<SmoothLoss> loss, Index outputs, Runtime& runtime)
      : loss_(std::move(loss)),
        runtime_(runtime),
        outputs_(outputs),
        free_(loss_->ignores_level_of_outputs() && outputs > 1 ? outputs - 1 : outputs) {}

  // Forgets all columns, and takes the curvature at these predictors from now on.
  void restart(const ConstBlock& predictors) {
    loss_->evaluate(predictors);
    factor_.truncate(0);
    largest_diagonal_ = 0;
  }

  // Takes in those of the columns that it lacks, each with its weight in the ridge.
  void extend(const ConstBlock& columns, const VectorXd& ridges) {
    for (Index first = factor_.size() / free_; first < columns.cols(); first += kBatch) {
      runtime_.poll();
      const Index count = std::min(kBatch, columns.cols() - first);
      auto border = border_of(columns.leftCols(first + count), count);
      for (Index k = 0; k < count; ++k) {
        auto own = border.block((first + k) * free_, k * free_, free_, free_);
        // A ridge adds no rounding to other columns, however large it is.
        largest_diagonal_ = std::max(largest_diagonal_, own.diagonal().maxCoeff());
        own.diagonal().array() += ridges[first + k];
        // The ridge is on the centred row.
        if (free_ < outputs_) own.array() -= ridges[first + k] / static_cast<double>(outputs_);
        for (Index c = 0; c < free_; ++c)
          append(border.col(k * free_ + c).head(factor_.size() + 1));
      }
    }
  }

  // How many steps on n rows and k columns cost as much as a new factor. A step is two products,
  // two triangular solves and the loss, which is about 40 multiplications for each entry.
  double price(double n, double k) const {
    const double m = static_cast<double>(outputs_), unknowns = k * static_cast<double>(free_);
    const double factoring = (n * k * m / 6 + unknowns * unknowns / 6) * unknowns;
    return factoring / (n * m * (2 * k + 40) + unknowns * unknowns);
  }

  // values <- H^-1 values
  void solve(MatrixXd& values) {
    auto unknowns = border_.matrix(free_, values.rows());
    unknowns = values.leftCols(free_).transpose();
    Eigen::Map<VectorXd> flattened(unknowns.data(), unknowns.size());
    factor_.forward(flattened);
    factor_.backward(flattened);
    values.leftCols(free_) = unknowns.transpose();
    if (free_ == outputs_) return;
    values.col(free_).setZero();
    for (auto row : values.rowwise()) row.array() -= row.mean();
  }

 private:
  static constexpr Index kBatch = 8;
  // The pivot of a direction without curvature, which so gets no step.
  static constexpr double kImmovable = 0x1p300;

  // The Hessian between all these columns and the last `count` of them.
  Eigen::Map<MatrixXd> border_of(const ConstBlock& columns, Index count) {
    const Index k = columns.cols();
    auto border = border_.matrix(k * free_, count * free_);
    auto curved = curved_.matrix(columns.rows(), count), block = block_.matrix(k, count);
    const auto line = [&](Index l, Index i) { return PlainLine<double>{&reading(columns)(i, l)}; };
    for (Index c = 0; c < free_; ++c) {
      for (Index d = 0; d <= c; ++d) {
        loss_->apply_curvature(c, d, columns.rightCols(count), curved);
        threaded_dots(line, curved, block, 1, scratch_, runtime_);
        border(Eigen::seqN(c, k, free_), Eigen::seqN(d, count, free_)) = block;
        border(Eigen::seqN(d, k, free_), Eigen::seqN(c, count, free_)) = block;
      }
    }
    return border;
  }

  // `entries` is a column of the Hessian, down to its diagonal.
  void append(Eigen::Ref<VectorXd> entries) {
    const double diagonal = entries[factor_.size()];
    auto row = entries.head(factor_.size());
    factor_.forward(row);
    const double squared_pivot = diagonal - row.squaredNorm();
    const bool flat = squared_pivot <= tolerance::kFlatCurvature * largest_diagonal_;
    factor_.append(row, flat ? kImmovable : std::sqrt(squared_pivot));
  }

  std::unique_ptr<SmoothLoss> loss_;
  Runtime& runtime_;
  Index outputs_, free_;
  Cholesky factor_;
  double largest_diagonal_ = 0;
  Scratch border_, curved_, block_, scratch_;
};

}  // namespace sparsepath
