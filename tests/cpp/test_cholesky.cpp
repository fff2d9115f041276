#include "support.hpp"

namespace sparsepath::testing {

TEST_CASE("the factor follows random inserts, deletes and truncations") {
  std::mt19937 rng(1);
  const MatrixXd X = gaussian(90, 70, rng), Y = gaussian(90, 2, rng);
  Cholesky factor(Y.cols());
  Indices columns;
  Index most = 0, removals = 0;
  for (int change = 0; change < 600; ++change) {
    const Index column = draw_below(X.cols(), rng);
    const auto held = std::find(columns.begin(), columns.end(), column);
    if (change % 250 == 249) {
      columns.resize(columns.size() / 3);
      factor.truncate(length(columns));
    } else if (held != columns.end()) {
      factor.remove(held - columns.begin());
      columns.erase(held);
      ++removals;
    } else {
      VectorXd row = columns_of(X, columns).transpose() * X.col(column);
      factor.forward(row);
      const double pivot = std::sqrt(X.col(column).squaredNorm() - row.squaredNorm());
      factor.append(row, pivot);
      for (Index v = 0; v < Y.cols(); ++v) {
        const double known = row.dot(factor.carried().col(v).head(row.size()));
        factor.carried()(row.size(), v) = (X.col(column).dot(Y.col(v)) - known) / pivot;
      }
      columns.push_back(column);
    }
    most = std::max(most, factor.size());
    REQUIRE(factor.size() == length(columns));
    if (columns.empty()) continue;

    const MatrixXd A = columns_of(X, columns);
    MatrixXd basis = A.transpose();  // the rows of L^-1 A' are orthonormal
    factor.forward(basis);
    MatrixXd coefs = factor.carried();
    factor.backward(coefs);
    const MatrixXd residuals = Y - A * coefs;
    REQUIRE(MatrixXd(basis * basis.transpose()).isIdentity(1e-12));
    for (Index k = 0; k < factor.size(); ++k) REQUIRE(factor.pivot(k) > 0);
    REQUIRE(largest(A.transpose() * residuals) < 1e-11);
  }
  CHECK(most > 32);  // so the storage grew
  CHECK(removals > 100);
}

TEST_CASE("the factor refuses changes that make no sense") {
  Cholesky factor;
  CHECK_THROWS_AS(factor.remove(0), std::invalid_argument);
  CHECK_THROWS_AS(factor.append(VectorXd(), 0), std::invalid_argument);
  CHECK_THROWS_AS(factor.append(VectorXd::Ones(1), 1), std::invalid_argument);
  CHECK(factor.size() == 0);
}

}  // namespace sparsepath::testing
