// X as every solver sees it: with unit columns, never formed,
//
//   U = diag(sqrt(w)) (X - 1 mean') diag(1 / norm).
//
// The scaled problem's columns are score_scale_j u_j times a common factor. All score scales are 1
// under `normalize`; otherwise they are the norms over the largest. A dead column has score scale
// 0. A design is immutable apart from its caches, and may be shared between threads.
#pragma once

#include "sparsepath/design/caches.hpp"
#include "sparsepath/design/matrix.hpp"

namespace sparsepath {

struct DesignOptions {
  bool normalize = true;
  bool fit_intercept = false;
  // Either may be empty. Weights are relative. Counts repeat rows, so n is their sum.
  VectorXd sample_weight{};
  bool reused = false;  // many solves will follow, so caches pay even where one solve is small
  VectorXd sample_counts{};
};

class Design {
 public:
  // The matrix must outlive the design. Moments that are already known save the first pass.
  Design(const Matrix& matrix, DesignOptions options, Runtime& runtime, Moments known = {})
      : matrix_(matrix), options_(std::move(options)), moments_(std::move(known)) {
    weigh_rows();
    if (moments_.norm.size() == 0) {
      moments_ = matrix.moments(weights_, centred(), runtime);
      runtime.work.passes += 1;
    }
    if (!std::isfinite((moments_.norm * 0).sum())) throw NonFiniteInput("X");
    find_dead_columns();
  }

  Design(Matrix&&, DesignOptions, Runtime&, Moments = {}) = delete;

  const Matrix& matrix() const { return matrix_; }
  const DesignOptions& options() const { return options_; }
  Index rows() const { return matrix_.rows(); }
  Index cols() const { return matrix_.cols(); }
  Index parts() const { return matrix_.traits().parts; }
  bool centred() const { return options_.fit_intercept; }
  bool weighted() const { return roots_.size() > 0; }
  double samples() const { return samples_; }
  const VectorXd& weights() const { return weights_; }  // times the counts; they sum to samples()
  const VectorXd& root_weights() const { return roots_; }  // empty unless weighted
  const Moments& moments() const { return moments_; }
  const VectorXd& inverse_norms() const { return inverse_norms_; }
  const VectorXd& score_scales() const { return score_scales_; }
  double largest_scaled_norm() const { return largest_scaled_norm_; }

  // The mean of a column over the rows of one part.
  double mean(Index col, Index part = 0) const {
    if (part == 1) return moments_.mean[col ^ 1];
    return parts() == 2 && col % 2 == 1 ? -moments_.mean[col] : moments_.mean[col];
  }
  // The column's size before centring over its size after: how much centring magnifies rounding.
  double magnification(Index col) const {
    if (!centred()) return 1;
    const double offset = std::abs(mean(col)) + (parts() == 2 ? std::abs(mean(col, 1)) : 0);
    return 1 + offset * inverse_norms_[col] * std::sqrt(samples_);
  }
  tolerance::Independence independence() const {
    return {tolerance::of_data(matrix_.traits().epsilon), tolerance::of_sum(rows())};
  }
  // The share of the rows in which a residual can still vary, once this many directions are fitted.
  double spare_share(Index fitted) const {
    const auto observed = static_cast<double>((weights().array() > 0).count());
    return std::max(0.0, 1 - static_cast<double>(fitted) / observed);
  }
  // A bound on the error of correlate(), relative to the vector's norm.
  double correlation_radius() const { return correlation_radius_; }

  // The block of U at this corner. A complex matrix is read by whole columns.
  void read(Index first_row, Index first_col, Block out) const {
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

  // Temporaries of correlate and multiply; one for each thread that calls them.
  struct Workspace {
    Scratch input, partial_sums;
  };

  // out = U'vectors, for the first out.rows() columns.
  void correlate(const ConstBlock& vectors, Block out, Workspace& space, Runtime& runtime) const {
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

  // out = U coefs.
  void multiply(const ConstVector& coefs, Eigen::Ref<VectorXd> out, Workspace& space,
                Runtime& runtime) const {
    auto scaled = space.input.vector(cols());
    scaled = coefs.cwiseProduct(inverse_norms_);
    matrix_.multiply(scaled, moments_.mean, out, space.partial_sums, runtime);
    if (centred() && !matrix_.traits().subtracts_shift) subtract_fitted_mean(scaled, out);
    if (weighted()) out.array() *= roots_.array();
    runtime.work.passes += 1;
  }

  // Cache(design, runtime, others...), built on first use and kept.
  template <class Cache, class... Others>
  const Cache& cached(Runtime& runtime, const Others&... others) const {
    return caches_.get<Cache>(runtime, *this, runtime, others...);
  }

 private:
  void weigh_rows() {
    const VectorXd &relative = options_.sample_weight, &counts = options_.sample_counts;
    const Index n = rows() / parts();
    for (const VectorXd* given : {&relative, &counts}) {
      require(given->size() == 0 ||
                  (given->size() == n && given->allFinite() && given->minCoeff() >= 0),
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

  // A column is dead if it is zero, or cannot be told from the intercept.
  void find_dead_columns() {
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

  void subtract_means(const ConstVector& vector, Eigen::Ref<VectorXd> out) const {
    if (parts() == 1)
      return static_cast<void>(out -= vector.sum() * moments_.mean.head(out.size()));
    const Eigen::Vector2d sums =
        Eigen::Map<const Eigen::Matrix2Xd>(vector.data(), 2, rows() / 2).rowwise().sum();
    for (Index j = 0; j < out.size(); ++j) out[j] -= mean(j, 0) * sums[0] + mean(j, 1) * sums[1];
  }

  void subtract_fitted_mean(const ConstVector& coefs, Eigen::Ref<VectorXd> out) const {
    if (parts() == 1) return static_cast<void>(out.array() -= moments_.mean.dot(coefs));
    Eigen::Vector2d sums(0, 0);
    for (Index j = 0; j < cols(); ++j) sums += coefs[j] * Eigen::Vector2d(mean(j, 0), mean(j, 1));
    Eigen::Map<Eigen::Matrix2Xd>(out.data(), 2, rows() / 2).colwise() -= sums;
  }

  const Matrix& matrix_;
  DesignOptions options_;
  Moments moments_;
  VectorXd weights_, roots_, inverse_norms_, score_scales_;
  double samples_ = 0, largest_scaled_norm_ = 0, correlation_radius_ = 0;
  mutable Caches caches_;
};

}  // namespace sparsepath
