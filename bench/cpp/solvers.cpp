// Whole solves, the design's preparation included, beside textbook.hpp. The textbook has one
// thread, so the library is timed on one and on two. Its answer is checked against the textbook's.
#include <benchmark/benchmark.h>

#include "random_problem.hpp"
#include "sparsepath/sparsepath.hpp"
#include "textbook.hpp"

namespace sparsepath::testing {
namespace {

constexpr Index kRows = 500, kCols = 5000, kSteps = 100, kIterations = 1000;
constexpr double kKappa = 16, kStep = 1 / (18 * kKappa);  // |X|^2 / n is about 17.3

// Both sides return the last coefficients.
struct Contest {
  std::string name;
  const MatrixXd& X;
  std::function<VectorXd()> plain;
  std::function<VectorXd(const Design&, Runtime&)> ours;
  double tolerance = 1e-8;
};

void add(const Contest& contest) {
  const auto time_plain = [contest](benchmark::State& state) {
    for (auto _ : state) benchmark::DoNotOptimize(contest.plain());
  };
  const auto time_ours = [contest, expected = VectorXd()](benchmark::State& state) mutable {
    VectorXd coef;
    for (auto _ : state) {
      Runtime runtime(static_cast<int>(state.range(0)));
      const DenseMatrix matrix(contest.X);
      coef = contest.ours(Design(matrix, {}, runtime), runtime);
    }
    if (expected.size() == 0) expected = contest.plain();
    if (!((coef - expected).norm() < contest.tolerance * expected.norm())) {
      state.SkipWithError("the answer differs from the textbook's");
    }
  };
  for (auto* run : {benchmark::RegisterBenchmark((contest.name + "/eigen").c_str(), time_plain),
                    benchmark::RegisterBenchmark(contest.name.c_str(), time_ours)
                        ->ArgName("threads")
                        ->DenseRange(1, 2)}) {
    run->UseRealTime()->Unit(benchmark::kMillisecond);
  }
}

VectorXd last_point(const Path& path) { return path.coef.dense(kCols, length(path.t) - 1); }

void add_single_solvers() {
  static const RandomProblem wide(kRows, kCols, 30);
  static const MatrixXd& X = wide.X;
  static const VectorXd& y = wide.y;
  static Limits steps, horizon;
  static const BregmanOptions damping{kKappa, {}, {}}, iteration{kKappa, {kStep}, {}};
  steps.max_steps = kSteps;
  horizon.t_max = (kIterations + 0.5) * kStep;
  const auto recursion = [] { return textbook::bregman(X, y, kKappa, kStep, kIterations); };

  add({"omp", X, [] { return textbook::omp(X, y, kSteps); },
       [](auto& design, auto& runtime) { return omp(design, y, steps, runtime).dense(kCols); }});
  add({"iss_path", X, [] { return textbook::iss(X, y, kSteps); },
       [](auto& design, auto& runtime) {
         return last_point(iss_path(design, y, steps, runtime));
       }});
  add({"lasso_path", X, [] { return textbook::lasso(X, y, kSteps); },
       [](auto& design, auto& runtime) {
         return last_point(lasso_path(design, y, steps, runtime));
       }});
  add({"lb_path", X, recursion, [](auto& design, auto& runtime) {
         return last_point(lb_path(design, y, horizon, iteration, runtime).path);
       }});
  // The recursion is Euler's method for the flow, so they agree only to first order in the step.
  add({"linearized_iss_path", X, recursion,
       [](auto& design, auto& runtime) {
         return last_point(linearized_iss_path(design, y, horizon, damping, runtime).path);
       },
       1e-2});
}

// Both sides return the sum of all the signals' codes.
void add_batch() {
  static const MatrixXd X = RandomProblem(64, 256, 1).X;
  std::mt19937 rng(1);
  static const MatrixXd Y = gaussian(64, 5000, rng);
  const auto one_by_one = [] {
    VectorXd sum = VectorXd::Zero(X.cols());
    for (const auto& y : Y.colwise()) sum += textbook::omp(X, y, 8);
    return sum;
  };
  add({"omp_batch", X, one_by_one, [](auto& design, auto& runtime) {
         BatchLimits limits;
         limits.common.n_nonzero_coefs = 8;
         const Codes<double> codes = omp_batch(design, signals_of(Y), limits, runtime);
         VectorXd sum = VectorXd::Zero(X.cols());
         for (Index k = 0; k < codes.starts[Y.cols()]; ++k) sum[codes.rows[k]] += codes.values[k];
         return sum;
       }});
}

[[maybe_unused]] const bool kRegistered = (add_single_solvers(), add_batch(), true);

}  // namespace
}  // namespace sparsepath::testing
