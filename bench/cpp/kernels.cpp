// The sweep X'V and the factor updates, beside Eigen's general routines, on one thread.
#include <benchmark/benchmark.h>

#include <Eigen/Cholesky>

#include "random_problem.hpp"
#include "sparsepath/linalg/cholesky.hpp"
#include "sparsepath/screen/sweeper.hpp"
#include "sparsepath/sparsepath.hpp"

namespace sparsepath::testing {
namespace {

using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
enum class Sweep : std::uint8_t { kEigen, kExact, kSketch };

// 80 MB of X against range(0) vectors. The rate counts X's own bytes, also for the sketch.
template <Sweep kMethod, class Stored>
void sweep(benchmark::State& state) {
  std::mt19937 rng(0);
  static const Stored X = gaussian(1000, 10000, rng);
  const MatrixXd vectors = gaussian(X.rows(), state.range(0), rng);
  MatrixXd out(X.cols(), vectors.cols());
  Runtime runtime(1);
  const DenseMatrix matrix(X);
  const Design design(matrix, {}, runtime);
  Sweeper sweeper(design, runtime);
  sweeper.sweep(vectors, out);  // builds the sketch
  for (auto _ : state) {
    if (kMethod == Sweep::kEigen) out.noalias() = X.transpose() * vectors;
    if (kMethod == Sweep::kExact) sweeper.sweep_exactly(vectors, out);
    if (kMethod == Sweep::kSketch) sweeper.sweep(vectors, out);
    benchmark::DoNotOptimize(out.data());
  }
  state.SetBytesProcessed(state.iterations() * X.size() * Index{sizeof(double)});
}

void few_vectors(benchmark::internal::Benchmark* run) {
  run->ArgName("vectors")->Arg(1)->Arg(2)->Arg(16)->Unit(benchmark::kMillisecond);
}
BENCHMARK(sweep<Sweep::kEigen, MatrixXd>)->Name("sweep/column_major/eigen")->Apply(few_vectors);
BENCHMARK(sweep<Sweep::kExact, MatrixXd>)->Name("sweep/column_major")->Apply(few_vectors);
BENCHMARK(sweep<Sweep::kEigen, RowMajorMatrix>)->Name("sweep/row_major/eigen")->Apply(few_vectors);
BENCHMARK(sweep<Sweep::kExact, RowMajorMatrix>)->Name("sweep/row_major")->Apply(few_vectors);
BENCHMARK(sweep<Sweep::kSketch, MatrixXd>)->Name("sweep/sketch")->Apply(few_vectors);

// A window of range(0) columns slides on: the oldest leaves, the dearest case, and one enters.
template <bool kUpdate>
void slide_window(benchmark::State& state) {
  const Index k = state.range(0);
  const MatrixXd X = RandomProblem(4 * k, k + 1, 1).X, gram = X.transpose() * X;
  Indices window;
  Cholesky factor;
  VectorXd row(k);
  const auto append = [&](Index column) {
    auto head = row.head(factor.size());
    for (Index i = 0; i < factor.size(); ++i) head[i] = gram(window[i], column);
    factor.forward(head);
    factor.append(head, std::sqrt(gram(column, column) - head.squaredNorm()));
    factor.carried().bottomRows(1).setZero();
  };
  for (Index column = 0; column < k; ++column) {
    append(column);
    window.push_back(column);
  }
  Eigen::LLT<MatrixXd> fresh(k);
  for (auto _ : state) {
    window.push_back((window.back() + 1) % (k + 1));
    window.erase(window.begin());
    if (kUpdate) {
      factor.remove(0);
      append(window.back());
    } else {
      fresh.compute(gram(window, window));
    }
    benchmark::ClobberMemory();
  }
}

void some_sizes(benchmark::internal::Benchmark* run) {
  run->ArgName("columns")->Arg(20)->Arg(100)->Arg(500)->Unit(benchmark::kMicrosecond);
}
BENCHMARK(slide_window<false>)->Name("factor/eigen")->Apply(some_sizes);
BENCHMARK(slide_window<true>)->Name("factor")->Apply(some_sizes);

}  // namespace
}  // namespace sparsepath::testing
