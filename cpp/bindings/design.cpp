// Python's matrices as the core's designs.
#include "call.hpp"
#include "sparsepath/design/complex_matrix.hpp"
#include "sparsepath/design/converted_matrix.hpp"
#include "sparsepath/design/sparse_matrix.hpp"

namespace sparsepath::bindings {
namespace {

// A matrix known by its moments and two Python functions of real vectors. The core calls it only
// on the caller's thread, and Python's exceptions pass through the core.
class OperatorMatrix final : public Matrix {
 public:
  OperatorMatrix(Index rows, Index parts, double epsilon, Moments moments, py::handle multiply,
                 py::handle correlate)
      : Matrix(rows, moments.norm.size(), {Storage::kImplicit, epsilon, parts, false, false}),
        moments_(std::move(moments)),
        multiply_(multiply),
        correlate_(correlate) {}

  Moments moments(const VectorXd& /*weights*/, bool /*centre*/,
                  Runtime& /*runtime*/) const override {
    return moments_;
  }
  void read(Index /*first_row*/, Index first_col, Block out) const override {
    for (Index k = 0; k < out.cols(); ++k) {
      apply(multiply_, VectorXd::Zero(cols()), out.col(k), first_col + k);
    }
  }
  void correlate(const ConstBlock& vectors, const VectorXd& /*shift*/, Block out,
                 Scratch& /*scratch*/, Runtime& /*runtime*/) const override {
    for (Index v = 0; v < vectors.cols(); ++v) apply(correlate_, vectors.col(v), out.col(v));
  }
  void multiply(const ConstBlock& coefs, const VectorXd& /*shift*/, Block out, Scratch& /*scratch*/,
                Runtime& /*runtime*/) const override {
    for (Index v = 0; v < coefs.cols(); ++v) apply(multiply_, coefs.col(v), out.col(v));
  }

 private:
  // If `one` is given, that entry of the input is 1. Eigen's Unit() is filled entry by entry.
  template <class In>
  static void apply(const py::handle& function, const In& in, Eigen::Ref<VectorXd> out,
                    std::optional<Index> one = {}) {
    const Gil gil(Gil::kHeld);
    Contiguous<double> argument(in.size());
    Eigen::Map<VectorXd>(argument.mutable_data(), in.size()) = in;
    if (one) argument.mutable_data()[*one] = 1;
    const Contiguous<double> values = call_python(function, argument);
    require(values.size() >= out.size(), "the operator returned too few entries");
    std::copy_n(values.data(), out.size(), out.data());
  }

  Moments moments_;
  py::handle multiply_, correlate_;
};

HeldDesign prepared(HeldDesign held, const py::dict& fields) {
  const Options options(fields);
  options.run([&](Runtime& runtime) { return &held.prepare(options.design, runtime); });
  return held;
}

HeldDesign dense_design(const py::array& X, bool may_copy, const py::dict& options) {
  return prepared({dense_matrix(X, may_copy), X}, options);
}

HeldDesign sparse_design(Index rows, const Contiguous<std::int64_t>& indptr,
                         const Contiguous<std::int32_t>& indices, const Contiguous<double>& data,
                         double epsilon, const py::dict& options) {
  auto matrix = std::make_unique<SparseMatrix>(rows, indptr.size() - 1, indptr.data(),
                                               indices.data(), data.data(), epsilon);
  return prepared({std::move(matrix), py::make_tuple(indptr, indices, data)}, options);
}

HeldDesign implicit_design(Index rows, Index parts, double epsilon, const py::array& means,
                           const py::array& norms, const py::function& multiply,
                           const py::function& correlate, const py::dict& options) {
  auto matrix = std::make_unique<OperatorMatrix>(
      rows, parts, epsilon, Moments{copy_of<VectorXd>(means), copy_of<VectorXd>(norms)}, multiply,
      correlate);
  return prepared({std::move(matrix), py::make_tuple(multiply, correlate)}, options);
}

py::array unit_columns(const HeldDesign& held, const py::array& indices) {
  const auto columns = copy_of<Indices>(indices);
  return to_numpy(Options().run([&](Runtime& runtime) {
    MatrixXd out(held.design().rows(), length(columns));
    for (Index k = 0; k < out.cols(); ++k) {
      runtime.poll();
      held.design().read(0, columns[k], out.col(k));
    }
    return out;
  }));
}

py::array correlate(const HeldDesign& held, const Contiguous<double>& vectors) {
  const auto in = matrix_view(vectors);
  return to_numpy(Options().run([&](Runtime& runtime) {
    MatrixXd out(held.design().cols(), in.cols());
    Design::Workspace space;
    held.design().correlate(in, out, space, runtime);
    return out;
  }));
}

template <template <class> class Kind, class T, class Entry>
std::unique_ptr<Matrix> view_of(const py::array& X, bool row_major, bool may_copy) {
  return std::make_unique<Kind<T>>(static_cast<const Entry*>(X.data()), X.shape(0), X.shape(1),
                                   row_major, X.strides(row_major ? 0 : 1) / X.itemsize(),
                                   may_copy);
}

}  // namespace

std::unique_ptr<Matrix> dense_matrix(const py::array& X, bool may_copy) {
  const Index n = X.shape(0), p = X.shape(1), size = X.itemsize();
  const bool columns_contiguous = n == 1 || X.strides(0) == size;
  const bool rows_contiguous = p == 1 || X.strides(1) == size;
  const bool row_major = rows_contiguous && (n == 1 || !columns_contiguous);
  const bool aligned = (X.flags() & py::detail::npy_api::NPY_ARRAY_ALIGNED_) != 0 &&
                       X.strides(row_major ? 0 : 1) % size == 0;
  if ((rows_contiguous || columns_contiguous) && aligned) {
    if (py::isinstance<py::array_t<double>>(X))
      return view_of<DenseMatrix, double, double>(X, row_major, may_copy);
    if (py::isinstance<py::array_t<float>>(X))
      return view_of<DenseMatrix, float, float>(X, row_major, may_copy);
    if (py::isinstance<py::array_t<std::complex<double>>>(X))
      return view_of<ComplexMatrix, double, std::complex<double>>(X, row_major, may_copy);
    if (py::isinstance<py::array_t<std::complex<float>>>(X))
      return view_of<ComplexMatrix, float, std::complex<float>>(X, row_major, may_copy);
  }
  require(X.dtype().kind() != 'c', "a complex X must be contiguous");
  return std::make_unique<ConvertedMatrix>(ArrayReader(X), n, p, epsilon_of(X));
}

void bind_design(py::module_& module) {
  using py::literals::operator""_a;
  py::class_<HeldDesign>(module, "Design", py::module_local())
      .def_static("dense", dense_design, "X"_a, "may_copy"_a, "options"_a)
      .def_static("sparse", sparse_design, "rows"_a, "indptr"_a, "indices"_a, "data"_a, "epsilon"_a,
                  "options"_a)
      .def_static("implicit", implicit_design, "rows"_a, "parts"_a, "epsilon"_a, "means"_a,
                  "norms"_a, "multiply"_a, "correlate"_a, "options"_a)
      .def("means", [](const HeldDesign& held) { return to_numpy(held.design().moments().mean); })
      .def("norms", [](const HeldDesign& held) { return to_numpy(held.design().moments().norm); })
      .def("unit_columns", unit_columns)
      .def("correlate", correlate);
}

}  // namespace sparsepath::bindings
