// Storage grows geometrically, so more steps cost a few more allocations, not one or more each.
#include "support.hpp"

extern std::atomic<long> allocations;

namespace sparsepath::testing {

// `solve(steps)` takes that many steps. Compares a run of `steps` with one twice as long.
template <class Solve>
double allocations_per_step(Index steps, const Solve& solve) {
  const auto count = [&](Index taken) {
    const long before = allocations;
    solve(taken);
    return allocations - before;
  };
  count(steps);  // builds the design's caches
  const long shorter = count(steps), longer = count(2 * steps);
  REQUIRE(shorter > 0);  // or the counter is not connected
  return static_cast<double>(longer - shorter) / static_cast<double>(steps);
}

TEST_CASE("no solver allocates at every step") {
  Prepared given({500, 1200, 100});
  const auto per_step = [&](Index steps, const auto& path_within) {
    return allocations_per_step(steps, [&](Index taken) {
      REQUIRE(path_within(at_most_steps(taken)).stop_reason == StopReason::kMaxSteps);
    });
  };
  const Design& design = given.design;
  Runtime& runtime = given.runtime;
  const VectorXd& y = given.y;
  const BregmanOptions options{16.0, {}, {}};
  SUBCASE("omp") {
    CHECK(per_step(200, [&](auto limits) { return omp(design, y, limits, runtime); }) < 0.25);
  }
  SUBCASE("omp_path") {
    CHECK(per_step(200, [&](auto limits) { return omp_path(design, y, limits, runtime); }) < 0.25);
  }
  SUBCASE("iss_path") {
    CHECK(per_step(200, [&](auto limits) { return iss_path(design, y, limits, runtime); }) < 0.25);
  }
  SUBCASE("lasso_path") {
    CHECK(per_step(200, [&](auto limits) { return lasso_path(design, y, limits, runtime); }) <
          0.25);
  }
  SUBCASE("lb_path") {
    const auto solve = [&](auto limits) {
      return lb_path(design, y, limits, options, runtime).path;
    };
    CHECK(per_step(2000, solve) < 0.25);
  }
  SUBCASE("linearized_iss_path") {
    const auto solve = [&](auto limits) {
      limits.t_max = 1e9;
      return linearized_iss_path(design, y, limits, options, runtime).path;
    };
    CHECK(per_step(400, solve) < 0.25);
  }
}

TEST_CASE("a batch allocates by the block, not by the signal") {
  Prepared given({32, 96, 1});
  std::mt19937 rng(7);
  BatchLimits limits;
  limits.common.n_nonzero_coefs = 6;
  const auto code = [&](Index count) {
    const MatrixXd Y = gaussian(32, count, rng);
    omp_batch(given.design, signals_of(Y), limits, given.runtime);
  };
  CHECK(allocations_per_step(1000, code) < 0.25);
}

}  // namespace sparsepath::testing
