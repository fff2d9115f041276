// Jacobi's eigenvalue method. For a Gram matrix of columns whose lengths differ widely, it finds
// each eigenvalue to the rounding of its own columns (Demmel and Veselic, 1992). Methods that go
// through a tridiagonal matrix find them only to the rounding of the longest.
#pragma once

#include <Eigen/Jacobi>
#include <cmath>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

// Turns the symmetric `matrix` into V' matrix V, which is diagonal, and writes V to `vectors`.
inline void diagonalise(Block matrix, Block vectors) {
  constexpr int kMostSweeps = 30;  // convergence is quadratic, and takes about six
  vectors.setIdentity();
  bool turned = true;
  for (int sweep = 0; turned && sweep < kMostSweeps; ++sweep) {
    turned = false;
    for (Index q = 1; q < matrix.cols(); ++q) {
      for (Index p = 0; p < q; ++p) {
        const double size = std::sqrt(std::abs(matrix(p, p) * matrix(q, q)));
        if (std::abs(matrix(p, q)) <= kEpsilon * size) continue;
        Eigen::JacobiRotation<double> rotation;
        rotation.makeJacobi(matrix(p, p), matrix(p, q), matrix(q, q));
        matrix.applyOnTheLeft(p, q, rotation.adjoint());
        matrix.applyOnTheRight(p, q, rotation);
        matrix(p, q) = matrix(q, p) = 0;
        vectors.applyOnTheRight(p, q, rotation);
        turned = true;
      }
    }
  }
}

}  // namespace sparsepath
