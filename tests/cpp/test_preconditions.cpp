// Misuse throws std::invalid_argument, with a message that names the argument.
#include "support.hpp"

#define CHECK_REFUSED(call, words) \
  CHECK_THROWS_WITH_AS(call, doctest::Contains(words), std::invalid_argument)

namespace sparsepath::testing {

TEST_CASE("a bad matrix, bad weights or no thread is refused") {
  Prepared given({10, 6, 2});
  const MatrixXd empty(0, 3);
  CHECK_REFUSED(DenseMatrix<double>{empty}, "at least one row");
  CHECK_REFUSED(Runtime{0}, "threads");

  DesignOptions options;
  for (const VectorXd& weights :
       std::vector<VectorXd>{VectorXd::Ones(9), -VectorXd::Ones(10), VectorXd::Zero(10)}) {
    options.sample_weight = weights;
    CHECK_REFUSED(Design(given.matrix, options, given.runtime), "sample_weight");
  }
  for (const double bad : {kInfinity, std::nan("")}) {
    given.X(9, 5) = bad;
    CHECK_REFUSED(Design(given.matrix, {}, given.runtime), "X holds NaN or infinity");
  }

  const std::int64_t starts[] = {0, 1}, falling[] = {0, -1};
  const std::int32_t row = 2;
  const double value = 1;
  CHECK_REFUSED(SparseMatrix(2, 1, starts, &row, &value), "row index");
  CHECK_REFUSED(SparseMatrix(3, 1, falling, &row, &value), "column starts");
}

TEST_CASE("every solver refuses a bad response, limit or model") {
  Prepared given({10, 6, 2});
  for (int solver = 0; solver < 6; ++solver) {
    CAPTURE(solver);
    const auto solve = [&](const VectorXd& y, const Limits& limits, const Model& model) {
      if (solver == 0) omp(given.design, y, limits, given.runtime, model);
      if (solver == 1) omp_path(given.design, y, limits, given.runtime, model);
      if (solver == 2) iss_path(given.design, y, limits, given.runtime, model);
      if (solver == 3) lasso_path(given.design, y, limits, given.runtime, model);
      if (solver == 4) lb_path(given.design, y, limits, {}, given.runtime, model);
      if (solver == 5) linearized_iss_path(given.design, y, limits, {}, given.runtime, model);
    };
    Model outside;
    outside.include = {6};
    Limits undefined;
    undefined.max_residual_norm = std::nan("");
    CHECK_NOTHROW(solve(given.y, {}, {}));
    CHECK_REFUSED(solve(given.y.head(9), {}, {}), "y needs one row for each row of X");
    CHECK_REFUSED(solve(given.y * kInfinity, {}, {}), "y holds NaN or infinity");
    CHECK_REFUSED(solve(given.y, at_most_steps(-1), {}), "max_steps");
    CHECK_REFUSED(solve(given.y, undefined, {}), "max_residual_norm");
    CHECK_REFUSED(solve(given.y, {}, outside), "include");
  }
}

TEST_CASE("Bregman refuses a bad damping or an unstable step") {
  Prepared given({20, 10, 3});
  const auto solve = [&](const BregmanOptions& options) {
    lb_path(given.design, given.y, {}, options, given.runtime);
  };
  CHECK_REFUSED(solve({-1.0, {}, {}}), "kappa");
  CHECK_REFUSED(solve({16.0, {-0.01}, {}}), "step");
  CHECK_REFUSED(solve({16.0, {1.0}, {}}), "is safe");
  CHECK_REFUSED(solve({16.0, {}, {2.0, 1.0}}), "times");
}

TEST_CASE("a batch refuses signals of the wrong length") {
  Prepared given({10, 6, 2});
  BatchLimits limits;
  limits.common.n_nonzero_coefs = 2;
  for (const Index rows : {9, 11}) {
    const MatrixXd Y = MatrixXd::Ones(rows, 3);
    CHECK_REFUSED(omp_batch(given.design, signals_of(Y), limits, given.runtime), "row");
  }
}

}  // namespace sparsepath::testing
