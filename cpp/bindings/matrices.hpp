// Python's matrices as the core's.
#pragma once

#include "arrays.hpp"
#include "sparsepath/design/complex_matrix.hpp"
#include "sparsepath/design/sparse_matrix.hpp"

namespace sparsepath::bindings {

// A matrix known through the methods of sparsepath._operators.Operator. It is only ever called on
// the caller's thread, and Python's exceptions pass through the core.
class OperatorMatrix final : public Matrix {
 public:
  OperatorMatrix(py::handle source, Index rows, Index cols, Index parts, double epsilon)
      : Matrix(rows * parts, cols * parts, {Storage::kImplicit, epsilon, parts, false, false}),
        source_(source) {}

  Moments moments(const VectorXd& /*weights*/, bool /*centre*/,
                  Runtime& /*runtime*/) const override {
    const py::gil_scoped_acquire gil;
    const py::tuple found = source_.attr("moments")();
    return {copy_of<VectorXd>(found[0]), copy_of<VectorXd>(found[1])};
  }
  void read(Index /*first_row*/, Index first_col, Block out) const override {
    const py::gil_scoped_acquire gil;
    for (Index k = 0; k < out.cols(); ++k)
      receive(source_.attr("column")(first_col + k), out.col(k));
  }
  void correlate(const ConstBlock& vectors, const VectorXd& /*shift*/, Block out,
                 Scratch& /*scratch*/, Runtime& /*runtime*/) const override {
    apply("correlate", vectors, out);
  }
  void multiply(const ConstBlock& coefs, const VectorXd& /*shift*/, Block out, Scratch& /*scratch*/,
                Runtime& /*runtime*/) const override {
    apply("multiply", coefs, out);
  }

 private:
  void apply(const char* method, const ConstBlock& in, Block out) const {
    const py::gil_scoped_acquire gil;
    for (Index v = 0; v < in.cols(); ++v) {
      receive(source_.attr(method)(py::array_t<double>(in.rows(), in.col(v).data())), out.col(v));
    }
  }
  static void receive(const py::object& result, Eigen::Ref<VectorXd> out) {
    const auto values = result.cast<Contiguous<double>>();
    require(values.size() >= out.size(), "the operator returned too few entries");
    std::copy_n(values.data(), out.size(), out.data());
  }

  py::handle source_;
};

// A direct view where the kernels can read the array as it lies, else a converting one.
inline std::unique_ptr<Matrix> dense_matrix(const py::array& X, bool may_copy) {
  const Index n = X.shape(0), p = X.shape(1), size = X.itemsize();
  const bool columns_contiguous = n == 1 || X.strides(0) == size;
  const bool rows_contiguous = p == 1 || X.strides(1) == size;
  const bool row_major = rows_contiguous && (n == 1 || !columns_contiguous);
  const Index outer = X.strides(row_major ? 0 : 1);
  const bool direct = (rows_contiguous || columns_contiguous) && outer % size == 0 &&
                      (X.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_) != 0;
  const auto view = [&](auto matrix) -> std::unique_ptr<Matrix> {
    using Entry = std::remove_pointer_t<decltype(matrix.second)>;
    return std::make_unique<std::remove_pointer_t<decltype(matrix.first)>>(
        static_cast<const Entry*>(X.data()), n, p, row_major, outer / size, may_copy);
  };
  using std::complex, std::pair;
  if (direct && py::isinstance<py::array_t<double>>(X))
    return view(pair<DenseMatrix<double>*, double*>());
  if (direct && py::isinstance<py::array_t<float>>(X))
    return view(pair<DenseMatrix<float>*, float*>());
  if (direct && py::isinstance<py::array_t<complex<double>>>(X))
    return view(pair<ComplexMatrix<double>*, complex<double>*>());
  if (direct && py::isinstance<py::array_t<complex<float>>>(X))
    return view(pair<ComplexMatrix<float>*, complex<float>*>());
  require(X.dtype().kind() != 'c', "a complex X must be contiguous");
  return std::make_unique<ConvertedMatrix>(ArrayReader(X), n, p, epsilon_of(X));
}

// `source` is an array, a tuple (n, p, starts, rows, values, epsilon) for compressed sparse
// columns, or an Operator. It must outlive the matrix.
inline std::unique_ptr<Matrix> matrix_of(const py::handle& source, bool may_copy) {
  if (py::isinstance<py::array>(source))
    return dense_matrix(py::reinterpret_borrow<py::array>(source), may_copy);
  if (py::isinstance<py::tuple>(source)) {
    const auto parts = py::reinterpret_borrow<py::tuple>(source);
    const auto data = [&](int k) { return parts[k].cast<py::array>().data(); };
    return std::make_unique<SparseMatrix>(
        parts[0].cast<Index>(), parts[1].cast<Index>(), static_cast<const std::int64_t*>(data(2)),
        static_cast<const std::int32_t*>(data(3)), static_cast<const double*>(data(4)),
        parts[5].cast<double>());
  }
  const py::tuple shape = source.attr("shape");
  return std::make_unique<OperatorMatrix>(source, shape[0].cast<Index>(), shape[1].cast<Index>(),
                                          source.attr("parts").cast<Index>(),
                                          source.attr("epsilon").cast<double>());
}

}  // namespace sparsepath::bindings
