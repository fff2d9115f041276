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
  Design(const Matrix& matrix, DesignOptions options, Runtime& runtime, Moments known = {});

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
  void read(Index first_row, Index first_col, Block out) const;

  // Temporaries of correlate and multiply; one for each thread that calls them.
  struct Workspace {
    Scratch input, partial_sums;
  };

  // out = U'vectors, for the first out.rows() columns.
  void correlate(const ConstBlock& vectors, Block out, Workspace& space, Runtime& runtime) const;

  // out = U coefs.
  void multiply(const ConstVector& coefs, Eigen::Ref<VectorXd> out, Workspace& space,
                Runtime& runtime) const;

  // Cache(design, runtime, others...), built on first use and kept.
  template <class Cache, class... Others>
  const Cache& cached(Runtime& runtime, const Others&... others) const {
    return caches_.get<Cache>(runtime, *this, runtime, others...);
  }

 private:
  void weigh_rows();

  // A column is dead if it is zero, or cannot be told from the intercept.
  void find_dead_columns();

  void subtract_means(const ConstVector& vector, Eigen::Ref<VectorXd> out) const;

  void subtract_fitted_mean(const ConstVector& coefs, Eigen::Ref<VectorXd> out) const;

  const Matrix& matrix_;
  DesignOptions options_;
  Moments moments_;
  VectorXd weights_, roots_, inverse_norms_, score_scales_;
  double samples_ = 0, largest_scaled_norm_ = 0, correlation_radius_ = 0;
  mutable Caches caches_;
};

}  // namespace sparsepath
