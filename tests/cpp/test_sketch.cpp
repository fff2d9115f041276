// Screening is exact only if no estimate from the 16-bit sketch leaves its radius.
#include "support.hpp"

namespace sparsepath::testing {

// The largest error of an estimate, as a share of what the radius allows.
double share_of_radius(const MatrixXd& X, const MatrixXd& vectors, bool row_major) {
  const Index n = X.rows(), p = X.cols();
  const MatrixXd stored = row_major ? MatrixXd(X.transpose()) : X;
  const DenseMatrix<double> matrix(stored.data(), n, p, row_major, stored.rows());
  Runtime runtime(2);
  const Design design(matrix, {}, runtime);
  const Sketch sketch(design, runtime);
  Sketch::Probe probe;
  sketch.prepare(vectors, probe);
  CHECK(probe.radius < 2e-3);  // or it would rule nothing out

  MatrixXd estimates(p, vectors.cols()), some(3, vectors.cols());
  const Indices chosen{p - 1, 0, 5};
  sketch.correlate(probe, nullptr, estimates, runtime);
  sketch.correlate(probe, chosen.data(), some, runtime);
  for (Index k = 0; k < 3; ++k) CHECK(some.row(k) == estimates.row(chosen[k]));

  MatrixXd errors = X.transpose() * vectors;
  for (Index j = 0; j < p; ++j) errors.row(j) = errors.row(j) / X.col(j).norm() - estimates.row(j);
  for (Index v = 0; v < vectors.cols(); ++v) errors.col(v) /= vectors.col(v).norm();
  return largest(errors) / probe.radius;
}

TEST_CASE("the sketch stays within its radius on heavy tails, spikes and extreme units") {
  std::mt19937 rng(5);
  MatrixXd X = gaussian(203, 331, rng), vectors = gaussian(203, 7, rng);
  X.leftCols(100).array() /= gaussian(203, 100, rng).array();
  X.col(100).setUnit(202);
  X.col(101).setOnes();
  X.col(102) *= 1e100;
  X.col(103) *= 1e-100;
  // A vector along a column gives the largest integer sums.
  vectors.leftCols(4) = columns_of(X, {0, 100, 101, 102});
  vectors.col(4) = -X.col(101);
  for (const bool row_major : {false, true}) CHECK(share_of_radius(X, vectors, row_major) <= 1);
}

TEST_CASE("a complex sketch stays within its radius, centred and weighted, in either order") {
  std::mt19937 rng(6);
  const Index n = 603, p = 70;
  Eigen::MatrixXcd X(n, p);
  X.real() = gaussian(n, p, rng).array() + 3;
  X.imag() = gaussian(n, p, rng).array() - 5;
  const Eigen::MatrixXcd rows = X.transpose();
  const VectorXd weights = gaussian(n, 1, rng).array().abs();
  const MatrixXd vectors = gaussian(2 * n, 3, rng);
  Runtime runtime(2);
  for (const bool row_major : {false, true}) {
    const ComplexMatrix<double> matrix((row_major ? rows : X).data(), n, p, row_major,
                                       row_major ? p : n);
    const Design design(matrix, {true, true, weights}, runtime);
    const Sketch sketch(design, runtime);
    Sketch::Probe probe;
    sketch.prepare(vectors, probe);
    MatrixXd U(2 * n, 2 * p), estimates(2 * p, 3), some(4, 3);
    design.read(0, 0, U);
    sketch.correlate(probe, nullptr, estimates, runtime);
    const Indices chosen{10, 11, 2, 3};
    sketch.correlate(probe, chosen.data(), some, runtime);
    for (Index k = 0; k < 4; ++k) CHECK(some.row(k) == estimates.row(chosen[k]));
    CHECK(probe.radius < 2e-3);
    CHECK(largest(estimates - U.transpose() * vectors) <=
          probe.radius * vectors.colwise().norm().minCoeff());
  }
}

TEST_CASE("the radius holds, and is needed, when all rounding errors point one way") {
  // Among nearly flat columns of many heights, some have almost every entry rounded by about 1/2.
  MatrixXd X = MatrixXd::Ones(256, 400);
  X.row(0).setLinSpaced(0, 4);
  const MatrixXd vectors = X.leftCols(100);
  const double share = share_of_radius(X, vectors, false);
  CHECK(share <= 1);
  CHECK(share > 0.8);
}

}  // namespace sparsepath::testing
