// What every test file needs.
#pragma once

#include <doctest/doctest.h>

#include "random_problem.hpp"
#include "sparsepath/design/sketch.hpp"
#include "sparsepath/model/sign_constrained.hpp"
#include "sparsepath/sparsepath.hpp"

namespace sparsepath::testing {

// The largest absolute entry: 0 if there is none, NaN if one is.
inline double largest(const MatrixXd& values) {
  return values.size() == 0 ? 0 : values.cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

inline Index draw_below(Index end, std::mt19937& rng) {
  return std::uniform_int_distribution<Index>(0, end - 1)(rng);
}

inline MatrixXd columns_of(const MatrixXd& X, const Indices& columns) {
  MatrixXd chosen(X.rows(), length(columns));
  for (Index k = 0; k < chosen.cols(); ++k) chosen.col(k) = X.col(columns[k]);
  return chosen;
}

// A random problem, ready for the solvers.
struct Prepared : RandomProblem {
  explicit Prepared(RandomProblem problem, int threads = 2)
      : RandomProblem(std::move(problem)), runtime(threads) {}

  VectorXd coef_at(const Path& path, Index point) const { return path.coef.dense(X.cols(), point); }
  // X'(y - X coef) / n, the rate of every path's dual.
  VectorXd gradient(const VectorXd& coef) const {
    const VectorXd residual = y - X * coef;
    return X.transpose() * residual / static_cast<double>(X.rows());
  }

  Runtime runtime;
  DenseMatrix<double> matrix{X};
  Design design{matrix, {}, runtime};
};

inline Limits at_most_steps(Index steps) {
  Limits limits;
  limits.max_steps = steps;
  return limits;
}

}  // namespace sparsepath::testing
