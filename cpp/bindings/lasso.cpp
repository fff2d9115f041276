// One point of the LASSO.
#include "results.hpp"
#include "sparsepath/solvers.hpp"

namespace sparsepath::bindings {
namespace {

// solver(design, y, options, runtime, model), on all of y at once.
template <class Solver>
auto solve_whole(Call& call, const Solver& solver) {
  return call.on_data([&](const Design& design, const MatrixXd& y, Runtime& runtime) {
    return solver(design, y, call.options.lasso(), runtime, call.options.model);
  });
}

py::object solve_one(const py::object& X, const py::array& y, const py::dict& fields) {
  Call call(X, y, fields);
  const Fit fit = call.on_data([&](const Design& design, const MatrixXd& values, Runtime& runtime) {
    return lasso(design, values.col(0), call.options.lasso(), runtime, call.options.model);
  });
  return convert(fit, call.matrix());
}

py::object solve_many(const py::object& X, const py::array& Y, bool single_precision,
                      const py::dict& fields) {
  Call call(X, Y, fields);
  const Index features = call.matrix().cols();
  if (call.options.joint && call.signals > 0)
    return convert(solve_whole(call, lasso_joint), features);
  const Signals signals{call.matrix().rows(), call.signals, std::cref(call.read_y), {}};
  const auto by = [&](const auto& batch) {
    const auto solve = [&](const Design& design, Runtime& runtime) {
      return batch(design, signals, call.options.lasso(), runtime, call.options.model);
    };
    return convert(call.on_design(solve), features);
  };
  return single_precision ? by(lasso_batch<float>) : by(lasso_batch<double>);
}

py::array find_dual(const py::object& X, const py::array& y, const py::dict& fields) {
  Call call(X, y, fields);
  return to_numpy(solve_whole(call, lasso_dual));
}

}  // namespace

void bind_lasso(py::module_& module) {
  module.def("lasso", solve_one);
  module.def("lasso_batch", solve_many);
  module.def("lasso_dual", find_dual);
}

}  // namespace sparsepath::bindings
