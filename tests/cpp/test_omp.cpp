#include "support.hpp"

namespace sparsepath::testing {

TEST_CASE("each OMP step takes the most correlated column and refits") {
  // Plain, screened by the sketch, and compressed because it is tall.
  for (const auto& [n, p] : {std::pair<Index, Index>{45, 90}, {150, 1500}, {600, 50}}) {
    Prepared given({n, p, 10, 0.7});
    const Path path = omp_path(given.design, given.y, at_most_steps(30), given.runtime);
    REQUIRE(path.selected.size() == 30);
    for (Index k = 0; k < 30; ++k) {
      const VectorXd scores = given.gradient(given.coef_at(path, k)).cwiseAbs();
      CHECK(scores[path.selected[k]] == scores.maxCoeff());
      for (Index earlier = 0; earlier < k; ++earlier) CHECK(scores[path.selected[earlier]] < 1e-11);
    }
    Limits limits;
    limits.n_nonzero_coefs = 20;
    const Fit fit = omp(given.design, given.y, limits, given.runtime);
    CHECK(fit.stop_reason == StopReason::kNonzeroCoefs);
    CHECK(largest(fit.dense(p) - given.coef_at(path, 20)) < 1e-10);
    CHECK(fit.residual_norm == doctest::Approx((given.y - given.X * fit.dense(p)).norm()));
  }
}

TEST_CASE("the ols rule takes the column that lowers the residual most") {
  Prepared given({30, 60, 8, 0.9});
  const Fit fit = omp(given.design, given.y, at_most_steps(12), given.runtime, {}, Rule::kOls);
  REQUIRE(fit.selected.size() == 12);
  MatrixXd rest = given.X;  // the columns' parts outside the span of those chosen
  for (const Index chosen : fit.selected) {
    const auto score_scale = [&](Index j) {
      return rest.col(j).norm() < 1e-9 ? 0 : std::abs(rest.col(j).normalized().dot(given.y));
    };
    for (Index j = 0; j < rest.cols(); ++j) REQUIRE(score_scale(j) <= score_scale(chosen));
    const VectorXd direction = rest.col(chosen).normalized();
    for (auto column : rest.colwise()) column -= direction.dot(column) * direction;
  }
}

TEST_CASE("a batch, and its Gram form, give each signal the answer it gets alone") {
  Prepared given({37, 101, 1, 0.3});
  std::mt19937 rng(6);
  const Index count = 1500, p = 101;
  const MatrixXd Y = gaussian(37, count, rng);
  const MatrixXd G = given.X.transpose() * given.X, XY = given.X.transpose() * Y;
  BatchLimits limits;
  limits.common.n_nonzero_coefs = 6;
  const GramData data{p, count, signals_of(G).values, signals_of(XY).values};
  for (const auto& codes : {omp_batch(given.design, signals_of(Y), limits, given.runtime),
                            omp_gram(data, limits, given.runtime)}) {
    REQUIRE(codes.starts[count] == 6 * count);
    for (Index signal = 0; signal < count; signal += 29) {
      VectorXd coef = omp(given.design, Y.col(signal), limits.common, given.runtime).dense(p);
      for (auto k = codes.starts[signal]; k < codes.starts[signal + 1]; ++k) {
        coef[codes.rows[k]] -= codes.values[k];
      }
      CHECK(largest(coef) < 1e-11);
    }
  }
}

}  // namespace sparsepath::testing
