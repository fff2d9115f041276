// What every bound solver is made of: a design, the data of one call, and a named result.
#pragma once

#include <pybind11/gil_safe_call_once.h>

#include "options.hpp"

namespace sparsepath::bindings {

// A design with its matrix and the Python objects that hold the data.
class HeldDesign {
 public:
  HeldDesign(std::unique_ptr<Matrix> matrix, py::object owner)
      : owner_(std::move(owner)), matrix_(std::move(matrix)) {}

  const Matrix& matrix() const { return *matrix_; }
  const Design& design() const { return *design_; }
  const Design& prepare(const DesignOptions& options, Runtime& runtime) {
    if (!design_) design_ = std::make_unique<Design>(*matrix_, options, runtime);
    return *design_;
  }

 private:
  py::object owner_;
  std::unique_ptr<Matrix> matrix_;
  std::unique_ptr<Design> design_;
};

// A direct view where the kernels can read the array as it lies, else a converting one.
std::unique_ptr<Matrix> dense_matrix(const py::array& X, bool may_copy);

// Adds the class Design to the module.
void bind_design(py::module_& module);
// Adds what selection.hpp declares.
void bind_selection(py::module_& module);
void bind_lasso(py::module_& module);

// Adds k_svd_step.
void bind_k_svd(py::module_& module);

// One solver call. X is a HeldDesign, or a plain array that is prepared for this call alone.
class Call {
 public:
  Call(const py::object& X, const py::array& y, const py::dict& fields)
      : options(fields),
        read_y(y),
        signals(y.ndim() > 1 ? y.shape(1) : 1),
        held_(py::isinstance<py::array>(X) ? &own_.emplace(dense_matrix(X, true), X)
                                           : X.cast<HeldDesign*>()) {
    require(y.shape(0) * (y.dtype().kind() == 'c' ? 2 : 1) == matrix().rows(),
            "y does not match X");
    options.model.response_epsilon = epsilon_of(y);
    // Too small ever to share, so not worth asking the system for its cores.
    if (matrix().rows() * matrix().cols() <= 32768 / std::max<Index>(signals, 1))
      options.threads = 1;
  }

  // solve(design, runtime)
  template <class Solve>
  auto on_design(const Solve& solve) {
    return options.run(
        [&](Runtime& runtime) { return solve(held_->prepare(options.design, runtime), runtime); });
  }
  // solve(design, y, runtime)
  template <class Solve>
  auto on_data(const Solve& solve) {
    return on_design([&](const Design& design, Runtime& runtime) {
      MatrixXd y(design.rows(), signals);
      read_y(0, 0, y);
      return solve(design, y, runtime);
    });
  }
  const Matrix& matrix() const { return held_->matrix(); }
  const Design& design() const { return held_->design(); }  // after a solve

  Options options;
  ArrayReader read_y;
  Index signals;

 private:
  std::optional<HeldDesign> own_;
  HeldDesign* held_;
};

template <class T>
std::pair<const char*, py::object> field(const char* name, T&& value) {
  if constexpr (std::is_base_of_v<py::object, std::decay_t<T>>) {
    return {name, std::forward<T>(value)};
  } else {
    return {name, py::cast(std::forward<T>(value))};
  }
}

// A result whose fields Python reads by name: a struct sequence, like os.stat_result. Each
// `Result` gets one type, made from the names of the first call.
template <class Result, class... Fields>
py::object record(const char* name, Fields... fields) {
  static py::gil_safe_call_once_and_store<PyTypeObject*> type;
  type.call_once_and_store_result([&] {
    static PyStructSequence_Field names[] = {{fields.first, nullptr}..., {}};
    PyStructSequence_Desc description{name, nullptr, names, sizeof...(fields)};
    PyTypeObject* made = PyStructSequence_NewType(&description);
    if (made == nullptr) throw py::error_already_set();
    return made;
  });
  auto result = py::reinterpret_steal<py::object>(PyStructSequence_New(type.get_stored()));
  if (!result) throw py::error_already_set();
  Index position = 0;
  (PyStructSequence_SetItem(result.ptr(), position++, fields.second.release().ptr()), ...);
  return result;
}

}  // namespace sparsepath::bindings
