// One LASSO point, by each route, against its optimality conditions and the path.
#include "support.hpp"

namespace sparsepath::testing {

TEST_CASE("every route to a LASSO point meets the optimality conditions") {
  for (const char* route : {"direct", "iteration", "screening+iteration"}) {
    CAPTURE(route);
    Prepared given({60, 200, 6, 0.5});
    given.runtime.forced_routes = Routes(route);
    const Fit fit = lasso(given.design, given.y, {0.05, {}, 1e-11}, given.runtime);
    CHECK(fit.work.routes.name() == route);
    CHECK(fit.stop_reason == StopReason::kConverged);
    CHECK(fit.gap <= 1e-11);
    REQUIRE(length(fit.support) > 6);
    const VectorXd coef = fit.dense(200), gradient = given.gradient(coef);
    CHECK(largest(gradient) < 0.05 + 1e-9);
    for (const Index j : fit.support)
      CHECK(std::abs(gradient[j] - std::copysign(0.05, coef[j])) < 1e-8);

    const Fit same = lasso(given.design, given.y, {{}, fit.residual_norm, 1e-11}, given.runtime);
    CHECK(same.stop_reason == StopReason::kMaxResidualNorm);
    CHECK(largest(same.dense(200) - coef) < 1e-7);
  }
}

TEST_CASE("a LASSO batch gives each signal its own point, through drops and large supports") {
  Prepared given({45, 77, 6, 0.8});
  std::mt19937 rng(1);
  const MatrixXd Y = gaussian(45, 60, rng);
  const VectorXd alphas = VectorXd::LinSpaced(60, 0, 0.6).cwiseAbs2();
  LassoOptions options;
  options.alphas = alphas.data();
  Model model;
  model.include = {5};
  for (const bool positive : {false, true}) {
    model.positive = positive;
    const Codes<double> codes =
        lasso_batch(given.design, signals_of(Y), options, given.runtime, model);
    CHECK(codes.work.routes.has(Route::kBatchGram));
    for (Index v = 0; v < Y.cols(); ++v) {
      Runtime runtime(1);
      VectorXd coef = lasso(given.design, Y.col(v), options.of(v), runtime, model).dense(77);
      for (auto k = codes.starts[v]; k < codes.starts[v + 1]; ++k)
        coef[codes.rows[k]] -= codes.values[k];
      CHECK(largest(given.X * coef) < 1e-9);
      CHECK(codes.gap[v] < 1e-9);
    }
  }
}

TEST_CASE("a joint LASSO of two copies of a signal is its own LASSO, and its dual the residual") {
  Prepared given({30, 50, 4});
  const MatrixXd Y = given.y.replicate(1, 2);
  const LassoOptions options{0.1 * std::sqrt(2.0), {}, 1e-12};
  const Codes<double> codes = lasso_joint(given.design, Y, options, given.runtime);
  const Fit fit = lasso(given.design, given.y, {0.1}, given.runtime);
  CHECK(codes.starts[1] == length(fit.support));
  CHECK(codes.residual_norm[1] == doctest::Approx(fit.residual_norm));
  const MatrixXd dual = lasso_dual(given.design, Y, options, given.runtime);
  CHECK(largest(dual.col(0) - given.y + given.X * fit.dense(50)) < 1e-7);
}

TEST_CASE("lasso checks its options") {
  Prepared given({10, 5, 2});
  for (const LassoOptions& options : {LassoOptions{}, {1, 1}, {-1}, {1, {}, 0}})
    CHECK_THROWS_AS(lasso(given.design, given.y, options, given.runtime), std::invalid_argument);
}

}  // namespace sparsepath::testing
