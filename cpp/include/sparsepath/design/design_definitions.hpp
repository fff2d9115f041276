// The members of Design that do arithmetic, apart from its header so that they compile once.
#pragma once

#include "sparsepath/design/design.hpp"

namespace sparsepath {

SPARSEPATH_DEFINITION Design::Design(const Matrix& matrix, DesignOptions options, Runtime& runtime,
                                     Moments known)
    : matrix_(matrix), options_(std::move(options)), moments_(std::move(known)) {
  weigh_rows();
  if (moments_.norm.size() == 0) {
    moments_ = matrix.moments(weights_, centred(), runtime);
    runtime.work.passes += 1;
  }
  if (!std::isfinite((moments_.norm * 0).sum())) throw NonFiniteInput("X");
  find_dead_columns();
}

SPARSEPATH_DEFINITION void Design::read(Index first_row, Index first_col, Block out) const {
  matrix_.read(first_row, first_col, out);
  for (Index k = 0; k < out.cols(); ++k) {
    const Index col = first_col + k;
    auto values = out.col(k).array();
    if (parts() == 1) {
      values = (values - mean(col)) * inverse_norms_[col];
    } else {
      for (Index i = 0; i < out.rows(); ++i) {
        values[i] = (values[i] - mean(col, i % 2)) * inverse_norms_[col];
      }
    }
    if (weighted()) values *= roots_.segment(first_row, out.rows()).array();
  }
}

SPARSEPATH_DEFINITION void Design::correlate(const ConstBlock& vectors, Block out, Workspace& space,
                                             Runtime& runtime) const {
  auto scaled = space.input.matrix(rows(), weighted() ? vectors.cols() : 0);
  if (weighted()) scaled = roots_.asDiagonal() * vectors;
  const ConstBlock in = weighted() ? ConstBlock(scaled) : vectors;
  matrix_.correlate(in, moments_.mean, out, space.partial_sums, runtime);
  for (Index v = 0; v < in.cols(); ++v) {
    if (centred() && !matrix_.traits().subtracts_shift) subtract_means(in.col(v), out.col(v));
    out.col(v).array() *= inverse_norms_.head(out.rows()).array();
  }
  runtime.work.passes += static_cast<double>(out.rows()) / static_cast<double>(cols());
}

SPARSEPATH_DEFINITION void Design::multiply(const ConstVector& coefs, Eigen::Ref<VectorXd> out,
                                            Workspace& space, Runtime& runtime) const {
  auto scaled = space.input.vector(cols());
  scaled = coefs.cwiseProduct(inverse_norms_);
  matrix_.multiply(scaled, moments_.mean, out, space.partial_sums, runtime);
  if (centred() && !matrix_.traits().subtracts_shift) subtract_fitted_mean(scaled, out);
  if (weighted()) out.array() *= roots_.array();
  runtime.work.passes += 1;
}

SPARSEPATH_DEFINITION void Design::weigh_rows() {
  const VectorXd &relative = options_.sample_weight, &counts = options_.sample_counts;
  const Index n = rows() / parts();
  for (const VectorXd* given : {&relative, &counts}) {
    require(
        given->size() == 0 || (given->size() == n && given->allFinite() && given->minCoeff() >= 0),
        "sample_weight and sample_counts need a finite entry, at least 0, for each row of X");
  }
  weights_ = counts;
  if (counts.size() == 0) weights_.setOnes(n);
  samples_ =
      relative.size() > 0 ? (relative.array() > 0).select(weights_, 0).sum() : weights_.sum();
  require(samples_ > 0 && samples_ < kInfinity,
          "sample_weight and sample_counts must leave some row, and finitely many");
  if (relative.size() > 0) {
    weights_.array() *= relative.array() / relative.maxCoeff();
    weights_ *= samples_ / weights_.sum();
  }
  if (parts() == 2) weights_ = weights_.transpose().replicate<2, 1>().reshaped().eval();
  if (relative.size() + counts.size() > 0) roots_ = weights_.cwiseSqrt();
}

SPARSEPATH_DEFINITION void Design::find_dead_columns() {
  VectorXd& norm = moments_.norm;
  const Index p = cols();
  const tolerance::Independence test = independence();
  inverse_norms_ = norm.cwiseInverse();
  for (Index j = 0; centred() && j < p; ++j) {
    if (!test.holds(1, magnification(j)) && std::isfinite(inverse_norms_[j])) norm[j] = 0;
  }
  const double largest = norm.maxCoeff();
  score_scales_.setOnes(p);
  if (!options_.normalize && largest > 0) score_scales_ = norm / largest;
  if (norm.minCoeff() < std::numeric_limits<double>::min()) {
    for (Index j = 0; j < p; ++j) {
      if (norm[j] >= std::numeric_limits<double>::min()) continue;
      require(norm[j] == 0, "X has a column too small to scale: its norm is below 2e-308");
      inverse_norms_[j] = score_scales_[j] = 0;
    }
  }
  largest_scaled_norm_ = options_.normalize || largest == 0 ? std::sqrt(samples_) : largest;
  double worst = 1;
  for (Index j = 0; centred() && !matrix_.traits().subtracts_shift && j < p; ++j) {
    worst = std::max(worst, magnification(j));
  }
  // An operator computes in its own precision.
  const bool implicit = matrix_.traits().storage == Storage::kImplicit;
  correlation_radius_ =
      worst * tolerance::of_sum(rows(), implicit ? matrix_.traits().epsilon : kEpsilon);
}

SPARSEPATH_DEFINITION void Design::subtract_means(const ConstVector& vector,
                                                  Eigen::Ref<VectorXd> out) const {
  if (parts() == 1) return static_cast<void>(out -= vector.sum() * moments_.mean.head(out.size()));
  const Eigen::Vector2d sums =
      Eigen::Map<const Eigen::Matrix2Xd>(vector.data(), 2, rows() / 2).rowwise().sum();
  for (Index j = 0; j < out.size(); ++j) out[j] -= mean(j, 0) * sums[0] + mean(j, 1) * sums[1];
}

SPARSEPATH_DEFINITION void Design::subtract_fitted_mean(const ConstVector& coefs,
                                                        Eigen::Ref<VectorXd> out) const {
  if (parts() == 1) return static_cast<void>(out.array() -= moments_.mean.dot(coefs));
  Eigen::Vector2d sums(0, 0);
  for (Index j = 0; j < cols(); ++j) sums += coefs[j] * Eigen::Vector2d(mean(j, 0), mean(j, 1));
  Eigen::Map<Eigen::Matrix2Xd>(out.data(), 2, rows() / 2).colwise() -= sums;
}

}  // namespace sparsepath
