// The Lanczos process with full reorthogonalisation: for a symmetric positive semidefinite A and a
// start vector b, an orthonormal V (size by m) with V'A V = diag(values) that spans b, A b, ...
#pragma once

#include <Eigen/Eigenvalues>
#include <cmath>
#include <functional>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

class Lanczos {
 public:
  using Apply = std::function<void(const ConstVector& in, Eigen::Ref<VectorXd> out)>;

  // Stops after `most` steps, or once A x = b is solved to rounding in the span. Then f(A) b is
  // V f(values) V'b to rounding for every f as smooth as 1/x.
  //
  // It stops sooner, and returns false, if x' = b - A x is solved to rounding up to `time`. With
  // off-diagonals c_1 to c_m, the relative error there is at most c_1 ... c_m time^m / (m + 1)!.
  bool run(const Apply& apply, const ConstVector& start, Index most, double time = kInfinity) {
    const Index size = start.size();
    most = std::min(most, size);
    size_ = size;
    steps_ = 0;
    start_norm_ = start.norm();
    if (start_norm_ == 0) return true;
    auto diagonal = diagonal_.vector(most), below = below_.vector(most);
    auto next = next_.vector(size);
    next = start / start_norm_;
    double pivot = 1, relative_residual = 1, scale = 0, error_in_time = 1;
    bool for_ever = false;
    while (true) {
      grow(basis_, size, steps_ + 1);
      const Index k = steps_++;
      const auto basis = basis_.topLeftCorner(size, steps_);
      basis_.col(k).head(size) = next;
      apply(basis.col(k), next);
      diagonal[k] = basis.col(k).dot(next);
      next -= diagonal[k] * basis.col(k);
      if (k > 0) next -= below[k - 1] * basis.col(k - 1);
      auto overlap = overlap_.vector(steps_);
      overlap.noalias() = basis.transpose() * next;
      next.noalias() -= basis * overlap;
      below[k] = next.norm();
      scale = std::max(scale, diagonal[k]);
      pivot = diagonal[k] - (k > 0 ? below[k - 1] * below[k - 1] / pivot : 0);
      relative_residual *= below[k] / std::abs(pivot);
      error_in_time *= below[k] * time / static_cast<double>(steps_ + 1);
      for_ever = steps_ == most || !(pivot > 0) || relative_residual <= kEpsilon ||
                 below[k] <= 16 * kEpsilon * scale;
      if (for_ever || error_in_time <= kEpsilon / 16) break;
      next /= below[k];
    }
    // Eigen's solver wants entries near 1, and allocates whenever its size changes. So the matrix
    // is scaled, and padded with a value above every true one to a size that only grows.
    if (steps_ > padded_diagonal_.size()) {
      padded_diagonal_.resize(steps_ + steps_ / 4 + 3);
      padded_below_.resize(padded_diagonal_.size() - 1);
    }
    scale_ = scale > 0 ? scale : 1;
    padded_diagonal_.setConstant(4).head(steps_) = diagonal.head(steps_) / scale_;
    padded_below_.setZero().head(steps_ - 1) = below.head(steps_ - 1) / scale_;
    small_.computeFromTridiagonal(padded_diagonal_, padded_below_);
    return for_ever;
  }

  Index steps() const { return steps_; }
  // In ascending order.
  double value(Index i) const { return scale_ * std::max(0.0, small_.eigenvalues()[i]); }
  double start_coordinate(Index i) const { return start_norm_ * small_.eigenvectors()(0, i); }
  // V is basis() times rotation(). The basis holds the vectors that A was applied to, in order.
  auto basis() const { return basis_.topLeftCorner(size_, steps_); }
  auto rotation() const { return small_.eigenvectors().topLeftCorner(steps_, steps_); }

 private:
  MatrixXd basis_;
  VectorXd padded_diagonal_, padded_below_;
  Scratch diagonal_, below_, next_, overlap_;
  Eigen::SelfAdjointEigenSolver<MatrixXd> small_;
  Index size_ = 0, steps_ = 0;
  double start_norm_ = 0, scale_ = 1;
};

}  // namespace sparsepath
