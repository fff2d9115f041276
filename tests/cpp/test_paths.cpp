// Each path against the conditions that define it.
#include "support.hpp"

namespace sparsepath::testing {

// Sizes at which a solver runs plainly, screens by the sketch, and compresses a tall X.
const std::pair<Index, Index> kShapes[] = {{30, 70}, {100, 1500}, {500, 40}};

// How far `dual` is from being a subgradient of the 1-norm at `coef`.
double subgradient_violation(const VectorXd& dual, const VectorXd& coef) {
  const auto outside = (dual.array().abs() - 1).max(0);
  return largest((coef.array() == 0).select(outside, dual.array() - coef.array().sign()).matrix());
}

Index drops(const Path& path) {
  return std::count_if(path.events.begin(), path.events.end(),
                       [](const Event& event) { return !event.entered; });
}

TEST_CASE("the ISS dual is a subgradient at both ends of every piece, to the end of the path") {
  Index all_drops = 0;
  for (const auto& [n, p] : kShapes) {
    Prepared given({n, p, 10, 0.8});
    const Path path = iss_path(given.design, given.y, {}, given.runtime);
    REQUIRE(path.complete);
    all_drops += drops(path);
    VectorXd dual = VectorXd::Zero(p);
    for (Index k = 1; k < length(path.t); ++k) {
      dual += (path.t[k] - path.t[k - 1]) * given.gradient(given.coef_at(path, k - 1));
      CHECK(subgradient_violation(dual, given.coef_at(path, k - 1)) < 1e-7);
      CHECK(subgradient_violation(dual, given.coef_at(path, k)) < 1e-7);
    }
    CHECK(largest(given.gradient(given.coef_at(path, length(path.t) - 1))) < 1e-10);
  }
  CHECK(all_drops > 20);
}

TEST_CASE("ISS drops a column and flips a sign on a problem with rational knots") {
  const MatrixXd X{{1, 1, 0}, {0, 1, 1}, {2, -1, -2}};
  const DenseMatrix matrix(X);
  Runtime runtime;
  DesignOptions options;
  options.normalize = false;
  const Path path =
      iss_path(Design(matrix, options, runtime), VectorXd{{0., 1., -1.}}, {}, runtime);
  REQUIRE(path.t.size() == 5);
  CHECK(largest(VectorXd::Map(path.t.data(), 5) - VectorXd{{0., 1., 6., 24., 78.}}) < 1e-11);
  CHECK(largest(path.coef.dense(3, 3) - VectorXd{{2. / 9, 0., 7. / 9}}) < 1e-13);
  CHECK(largest(path.coef.dense(3, 4) - VectorXd{{1., -1., 2.}}) < 1e-13);
}

TEST_CASE("the LASSO path is optimal at every knot and halfway between") {
  for (const auto& [n, p] : kShapes) {
    Prepared given({n, p, 10, 0.8});
    const Path path = lasso_path(given.design, given.y, {}, given.runtime);
    REQUIRE(path.t.back() == kInfinity);
    REQUIRE(length(path.t) > 30);
    for (Index k = 1; k + 1 < length(path.t); ++k) {
      for (const double share : {0.0, 0.5}) {
        const double penalty = (1 - share) / path.t[k] + share / path.t[k + 1];
        const VectorXd coef =
            (1 - share) * given.coef_at(path, k) + share * given.coef_at(path, k + 1);
        CHECK(subgradient_violation(given.gradient(coef) / penalty, coef) < 1e-7);
      }
    }
  }
}

TEST_CASE("every recorded Bregman point is the plain recursion's iterate") {
  for (const auto& [n, p] : kShapes) {
    Prepared given({n, p, 10, 0.5});
    const BregmanPath run =
        lb_path(given.design, given.y, at_most_steps(600), {4.0, {}, {}}, given.runtime);
    REQUIRE(run.path.events.size() >= 10);
    VectorXd z = VectorXd::Zero(p), coef = z;
    long iteration = 0;
    std::vector<double> steps;
    for (Index i = 0; i < length(run.steps.sizes); ++i)
      steps.insert(steps.end(), run.steps.counts[i], run.steps.sizes[i]);
    double time = 0;
    for (Index k = 0; k < length(run.path.t); ++k) {
      for (; time < run.path.t[k] * (1 - 1e-9); time += steps[iteration++]) {
        z += steps.at(iteration) * given.gradient(coef);
        coef = run.kappa * (z - z.cwiseMax(-1).cwiseMin(1));
      }
      CHECK(largest(given.coef_at(run.path, k) - coef) < 1e-9);
    }
    CHECK(iteration == 600);
  }
}

TEST_CASE("along the Bregman flow, the integral of the gradient is the dual plus coef / kappa") {
  for (const auto& [n, p] : kShapes) {
    Prepared given({n, p, 10, 0.5});
    Limits limits;
    limits.t_max = 10;
    const BregmanPath run =
        linearized_iss_path(given.design, given.y, limits, {16.0, {}, {}}, given.runtime);
    REQUIRE(run.path.events.size() >= 10);
    for (Index k = 1; k < length(run.path.t); ++k) {
      const VectorXd coef = given.coef_at(run.path, k);
      const VectorXd z = run.path.t[k] * given.gradient(run.means.dense(p, k));
      CHECK(subgradient_violation(z - coef / 16, coef) < 1e-7);
    }
  }
}

}  // namespace sparsepath::testing
