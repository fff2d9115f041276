#include "support.hpp"

namespace sparsepath::testing {

TEST_CASE("least squares refuses a dependent column and accepts a nearly dependent one") {
  RandomProblem data(40, 4, 2);
  data.X.col(2) = data.X.col(0) - 2 * data.X.col(1);
  data.X.col(3) = data.X.col(0) + 1e-7 * data.X.col(3);
  Prepared given(data);
  const Model model;
  Problem problem(given.design, given.y, model, given.runtime);
  LeastSquares fit(problem);
  CHECK(fit.append(0));
  CHECK(fit.append(1));
  CHECK_FALSE(fit.append(2));
  CHECK(fit.append(3));

  // The residual is orthogonal even to the small direction that column 3 adds.
  const VectorXd added = (given.X.col(3) - given.X.col(0)).normalized();
  CHECK(std::abs(added.dot(fit.residual().col(0))) < 1e-8 * fit.residual_norm());
}

TEST_CASE("sign-constrained least squares meets its optimality conditions as the set changes") {
  Index releases = 0, drops = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    Prepared given({25, 40, 6, 0.8, seed});
    const Model model;
    Problem problem(given.design, given.y, model, given.runtime);
    SignConstrainedFit fit(problem);
    std::mt19937 rng(seed);
    VectorXd signs = VectorXd::Zero(40), before = signs;  // a sign of 0 is outside the set
    for (int round = 0; round < 30; ++round) {
      for (int offer = 0; offer < 3; ++offer) {
        const Index column = draw_below(40, rng);
        if (signs[column] != 0) continue;
        signs[column] = draw_below(2, rng) == 0 ? -1 : 1;
        fit.offer(column, signs[column]);
      }
      fit.solve();
      Point point;
      fit.passive().write(point);
      const VectorXd coef = point.dense(40), pull = signs.cwiseProduct(given.gradient(coef));
      for (Index j = 0; j < 40; ++j) {
        REQUIRE(pull[j] < 1e-9);
        if (coef[j] != 0) REQUIRE((signs[j] * coef[j] > 0 && pull[j] > -1e-9));
        drops += before[j] != 0 && coef[j] == 0;
      }
      before = coef;
      if (round % 2 == 0) continue;
      fit.release_opposed([&](Index column, double /*sign*/) {
        CHECK(pull[column] < 0);
        signs[column] = 0;
        ++releases;
      });
    }
  }
  CHECK(drops > 20);
  CHECK(releases > 20);
}

}  // namespace sparsepath::testing
