// Each option that is data in the standard form, against the same data written out.
#include "support.hpp"

namespace sparsepath::testing {

using PathSolver = Path (*)(const Design&, const ConstVector&, const Limits&, Runtime&,
                            const Model&);

// Coefficients of `path` against those of `expected`, whose times are `slower` times as long.
inline void check_same_path(const Path& path, const Path& expected, const VectorXd& units,
                            double slower) {
  REQUIRE(path.t.size() == expected.t.size());
  REQUIRE(path.t.size() > 5);
  for (Index k = 0; k < length(path.t); ++k) {
    if (std::isfinite(path.t[k]))
      CHECK(path.t[k] * slower == doctest::Approx(expected.t[k]).epsilon(1e-7));
    const VectorXd coef = expected.coef.dense(units.size(), k).cwiseProduct(units);
    CHECK(largest(path.coef.dense(units.size(), k) - coef) < 1e-7);
  }
}

inline void for_each_path_solver(const std::function<void(PathSolver, bool timed)>& check) {
  check([](const Design& design, const ConstVector& y, const Limits& limits, Runtime& runtime,
           const Model& model) { return omp_path(design, y, limits, runtime, model); },
        false);
  check(iss_path, true);
  check(lasso_path, true);
}

TEST_CASE("a ridge is one more row for each column, and a penalty factor a shorter column") {
  Index drops = 0;
  for (const auto& shape : {std::pair<Index, Index>{20, 60}, {120, 700}, {600, 60}}) {
    const Index n = shape.first, p = shape.second;
    for (const double ridge : {1e-8, 1e-3, 0.3}) {
      CAPTURE(n);
      CAPTURE(ridge);
      Prepared given({n, p, 8, 0.9});
      Model model;
      model.ridge = ridge;
      model.penalty_factor = VectorXd::LinSpaced(p, 0.5, 2);
      const VectorXd units = model.penalty_factor.cwiseInverse();
      MatrixXd longer(n + p, p);
      longer << given.X, std::sqrt(ridge * static_cast<double>(n)) * MatrixXd::Identity(p, p);
      longer *= units.asDiagonal();
      VectorXd y(n + p);
      y << given.y, VectorXd::Zero(p);
      const DenseMatrix matrix(longer);
      const Design design(matrix, {false}, given.runtime);
      for_each_path_solver([&](PathSolver solve, bool timed) {
        const Path path = solve(given.design, given.y, at_most_steps(150), given.runtime, model);
        check_same_path(path, solve(design, y, at_most_steps(150), given.runtime, {}), units,
                        timed ? static_cast<double>(n + p) / static_cast<double>(n) : 1);
        const VectorXd residual = given.y - given.X * given.coef_at(path, 5);
        CHECK(path.residual_norm[5] == doctest::Approx(residual.norm()));
        for (const Event& event : path.events) drops += event.entered ? 0 : 1;
      });
    }
  }
  CHECK(drops > 50);
}

TEST_CASE("counts repeat rows, and the scale of the weights does not matter") {
  Prepared given({30, 50, 5});
  const VectorXd weights = VectorXd::LinSpaced(30, 1, 3);
  DesignOptions counted, repeated;
  counted.sample_counts = VectorXd::Ones(30);
  counted.sample_counts.head(2) << 0, 2;
  counted.sample_weight = 1e9 * weights;
  const Design design(given.matrix, counted, given.runtime);
  MatrixXd X = given.X;
  VectorXd y = given.y;
  repeated.sample_weight = weights;
  X.row(0) = X.row(1), y[0] = y[1], repeated.sample_weight[0] = weights[1];
  const DenseMatrix matrix(X);
  const Design written_out(matrix, repeated, given.runtime);
  for_each_path_solver([&](PathSolver solve, bool /*timed*/) {
    check_same_path(solve(design, given.y, at_most_steps(20), given.runtime, {}),
                    solve(written_out, y, at_most_steps(20), given.runtime, {}), VectorXd::Ones(50),
                    1);
  });
}

}  // namespace sparsepath::testing
