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
  void run(const Apply& apply, const ConstVector& start, Index most) {
    const Index size = start.size();
    most = std::min(most, size);
    size_ = size;
    steps_ = 0;
    start_norm_ = start.norm();
    if (start_norm_ == 0) return;
    auto diagonal = diagonal_.vector(most), below = below_.vector(most);
    auto next = next_.vector(size);
    next = start / start_norm_;
    double pivot = 1, relative_residual = 1, scale = 0;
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
      if (steps_ == most || !(pivot > 0) || relative_residual <= kEpsilon ||
          below[k] <= 16 * kEpsilon * scale) {
        break;
      }
      next /= below[k];
    }
    small_.computeFromTridiagonal(diagonal.head(steps_), below.head(steps_ - 1));
  }

  Index steps() const { return steps_; }
  double value(Index i) const { return std::max(0.0, small_.eigenvalues()[i]); }  // ascending
  double start_coordinate(Index i) const { return start_norm_ * small_.eigenvectors()(0, i); }
  void vector(Index i, Eigen::Ref<VectorXd> out) const {
    out.noalias() = basis_.topLeftCorner(size_, steps_) * small_.eigenvectors().col(i);
  }

 private:
  MatrixXd basis_;
  Scratch diagonal_, below_, next_, overlap_;
  Eigen::SelfAdjointEigenSolver<MatrixXd> small_;
  Index size_ = 0, steps_ = 0;
  double start_norm_ = 0;
};

}  // namespace sparsepath
