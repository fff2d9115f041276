// The sweep kernels, through every way of storing X, against plain Eigen.
#include "support.hpp"

namespace sparsepath::testing {

// `matrix` must behave as X does, plain or weighted and centred.
void check_products(const Matrix& matrix, const MatrixXd& X, Index vectors, std::mt19937& rng) {
  const Index n = X.rows(), p = X.cols();
  CAPTURE(n);
  CAPTURE(p);
  CAPTURE(vectors);
  Runtime runtime(2);
  for (const bool adjusted : {false, true}) {
    if (adjusted && n < 3) continue;
    DesignOptions options;
    MatrixXd U = X;
    if (adjusted) {
      options.fit_intercept = true;
      const VectorXd weights = gaussian(n, 1, rng).array().abs() + 0.1;
      const VectorXd means = X.transpose() * weights / weights.sum();
      for (Index j = 0; j < p; ++j)
        U.col(j) = (X.col(j).array() - means[j]) * weights.array().sqrt();
      options.sample_weight = weights;
    }
    for (Index j = 0; j < p; ++j) U.col(j).normalize();

    const Design design(matrix, options, runtime);
    Design::Workspace space;
    const MatrixXd V = gaussian(n, vectors, rng);
    const VectorXd coefs = gaussian(p, 1, rng);
    MatrixXd columns(n, p), correlations(p, vectors);
    VectorXd fitted(n);
    design.read(0, 0, columns);
    design.correlate(V, correlations, space, runtime);
    design.multiply(coefs, fitted, space, runtime);
    CHECK(largest(columns - U) < 1e-12);
    CHECK(largest(correlations - U.transpose() * V) < 1e-11);
    CHECK(largest(fitted - U * coefs) < 1e-11);
  }
}

// X sits inside a border of NaN, so a kernel that reads past a line's end shows.
template <class T>
void check_dense(Index n, Index p, Index vectors, std::mt19937& rng) {
  using Stored = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Stored X = gaussian(n, p, rng).template cast<T>();
  Stored by_columns = Stored::Constant(n + 3, p + 2, std::numeric_limits<T>::quiet_NaN());
  by_columns.block(1, 1, n, p) = X;
  const Stored by_rows = by_columns.transpose();
  const MatrixXd exact = X.template cast<double>();
  check_products(DenseMatrix<T>(&by_columns(1, 1), n, p, false, n + 3), exact, vectors, rng);
  check_products(DenseMatrix<T>(&by_rows(1, 1), n, p, true, p + 2), exact, vectors, rng);
}

TEST_CASE("dense products are right at every size around the vector widths") {
  std::mt19937 rng(2);
  const Indices sizes{1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 33, 67};
  for (const Index n : sizes) {
    for (const Index p : sizes) {
      check_dense<double>(n, p, 1 + draw_below(7, rng), rng);
      check_dense<float>(n, p, 1 + draw_below(7, rng), rng);
    }
  }
}

TEST_CASE("dense products are the same to the bit at every alignment") {
  std::mt19937 rng(8);
  const MatrixXd lines = gaussian(144, 40, rng), vectors = gaussian(40, 3, rng);
  Runtime runtime(1);
  Scratch scratch;
  for (Index offset = 0; offset < 8; ++offset) {
    const Buffer<double> storage(lines.size() + 8);
    std::copy_n(lines.data(), lines.size(), storage.data() + offset);
    MatrixXd shifted(144, 3), first(144, 3);
    const VectorXd zero = VectorXd::Zero(144);
    DenseMatrix<double>(storage.data() + offset, 40, 144, true, 144)
        .correlate(vectors, zero, shifted, scratch, runtime);
    DenseMatrix<double>(lines.data(), 40, 144, true, 144)
        .correlate(vectors, zero, first, scratch, runtime);
    CHECK(shifted == first);
    CHECK(largest(shifted - lines * vectors) < 1e-12);
  }
}

TEST_CASE("dense products are right where they are cut into tasks") {
  std::mt19937 rng(3);
  check_dense<double>(301, 2503, 5, rng);
  check_dense<float>(20011, 37, 2, rng);
  check_dense<double>(40003, 61, 2, rng);  // too large for the cache, with short rows
}

TEST_CASE("a sparse matrix has the products of its dense twin") {
  std::mt19937 rng(4);
  MatrixXd X = gaussian(60, 45, rng);
  SparseColumns<double> stored;
  for (Index j = 0; j < X.cols(); ++j) {
    for (Index i = 0; i < X.rows(); ++i) {
      if (i % (j + 1) != 0) X(i, j) = 0;  // from full columns to nearly empty ones
      if (X(i, j) == 0) continue;
      stored.rows.push_back(static_cast<std::int32_t>(i));
      stored.values.push_back(X(i, j));
    }
    stored.close_column();
  }
  const SparseMatrix matrix(60, 45, stored.starts.data(), stored.rows.data(), stored.values.data());
  check_products(matrix, X, 3, rng);
}

}  // namespace sparsepath::testing
