// Seeded problems, shared by the tests and the benchmarks.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <random>

namespace sparsepath::testing {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

inline MatrixXd gaussian(Index rows, Index cols, std::mt19937& rng) {
  std::normal_distribution<double> normal;
  MatrixXd values(rows, cols);
  for (Index k = 0; k < values.size(); ++k) values.data()[k] = normal(rng);
  return values;
}

// Columns of norm sqrt(n), so that the solvers' times and steps are those of X itself, with
// neighbours correlated as given. y is `s` evenly spread columns plus noise of deviation 1/2.
struct RandomProblem {
  RandomProblem(Index n, Index p, Index s, double correlation = 0, unsigned seed = 0) {
    std::mt19937 rng(seed);
    X = gaussian(n, p, rng);
    for (Index j = 0; j < p; ++j) {
      if (j > 0) X.col(j) += correlation / std::sqrt(1 - correlation * correlation) * X.col(j - 1);
      X.col(j) *= std::sqrt(static_cast<double>(n)) / X.col(j).norm();
    }
    y = gaussian(n, 1, rng) / 2;
    std::uniform_real_distribution<double> size(1, 3);
    for (Index k = 0; k < s; ++k) y += (k % 2 == 0 ? 1 : -1) * size(rng) * X.col(k * p / s);
  }

  MatrixXd X;
  VectorXd y;
};

}  // namespace sparsepath::testing
