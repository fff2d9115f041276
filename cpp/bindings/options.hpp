// A call's options, read by name from what the Python layer has checked, and its runtime.
#pragma once

#include <pybind11/stl.h>

#include <string_view>

#include "arrays.hpp"
#include "interpreter.hpp"
#include "sparsepath/design/design.hpp"
#include "sparsepath/model/options.hpp"

namespace sparsepath::bindings {

inline std::atomic<int> thread_limit{Runtime::kMostThreads};  // set by threadpoolctl
inline int default_threads() { return std::min(thread_limit.load(), usable_cores()); }

inline std::optional<Routes> forced_routes;  // set by tests, for every call

struct Options {
  Options() = default;
  explicit Options(const py::dict& fields) {
    for (const auto& [key, value] : fields) {
      const char* name = PyUnicode_AsUTF8(key.ptr());
      if (name == nullptr) throw py::error_already_set();
      if (!set(name, value)) throw py::type_error(std::string("the core has no option ") + name);
    }
  }

  // Runs solve(runtime) without the GIL, taking it back now and then for signals and progress.
  template <class Solve>
  auto run(const Solve& solve) const {
    const auto report = [this](Index done) {
      Cancellation::check();
      const Gil gil(Gil::kHeld);
      if (call_c_api(PyErr_CheckSignals) != 0) throw py::error_already_set();
      if (progress) call_python(progress, py::int_(done));
    };
    Cancellation::check();
    const Index count = threads > 0 ? threads : default_threads();
    const std::optional<Routes> routes = forced_routes;
    const Gil gil(Gil::kReleased);
    Runtime runtime(static_cast<int>(std::min<Index>(count, Runtime::kMostThreads)), report);
    runtime.forced_routes = routes;
    auto result = solve(runtime);
    if (progress) report(runtime.done());
    return result;
  }

  LassoOptions lasso() const {
    return {alpha,  limits.common.max_residual_norm, tol, limits.common.max_steps,
            alphas, limits.max_residual_norm};
  }

  DesignOptions design;
  BatchLimits limits;
  Model model;
  Rule rule = Rule::kOmp;
  bool joint = false;
  BregmanOptions bregman;
  std::optional<double> alpha;
  const double* alphas = nullptr;
  double tol = LassoOptions().tol;
  Index threads = 0;  // 0 for the default
  py::handle progress;

 private:
  bool set(std::string_view name, const py::handle& value) {
    const auto field = [&](std::string_view own, auto&... members) {
      if (name == own) read(value, members...);
      return name == own;
    };
    Limits& common = limits.common;
    // clang-format off
    return field("n_nonzero_coefs", common.n_nonzero_coefs, limits.n_nonzero_coefs) ||
           field("max_residual_norm", common.max_residual_norm, limits.max_residual_norm) ||
           field("noise_std", common.noise_std, limits.noise_std) ||
           field("t_max", common.t_max) ||
           field("max_steps", common.max_steps) ||
           field("normalize", design.normalize) ||
           field("fit_intercept", design.fit_intercept) ||
           field("sample_weight", design.sample_weight) ||
           field("sample_counts", design.sample_counts) ||
           field("reused", design.reused) ||
           field("include", model.include) ||
           field("exclude", model.exclude) ||
           field("groups", model.groups) ||
           field("positive", model.positive) ||
           field("ridge", model.ridge) ||
           field("penalty_factor", model.penalty_factor) ||
           field("loss", model.loss) ||
           field("huber_delta", model.huber_delta) ||
           field("offset", model.offset) ||
           field("rule", rule) ||
           field("joint", joint) ||
           field("kappa", bregman.kappa) ||
           field("step", bregman.steps) ||
           field("times", bregman.times) ||
           field("alpha", alpha, alphas) ||
           field("tol", tol) ||
           field("n_threads", threads) ||
           field("progress", progress);
    // clang-format on
  }

  template <class T>
  static void read(const py::handle& value, T& member) {
    member = value.cast<T>();
  }
  template <class T>
  static void read(const py::handle& value, std::vector<T>& member) {
    member = copy_of<std::vector<T>>(value);
  }
  static void read(const py::handle& value, VectorXd& member) { member = copy_of<VectorXd>(value); }
  static void read(const py::handle& value, MatrixXd& member) {
    const auto rows = static_cast<Index>(py::len(value));
    member = copy_of<VectorXd>(value).reshaped(rows, Eigen::AutoSize);
  }
  // One limit for all signals, or an array of them, which the caller's dictionary keeps alive.
  template <class T, class Entry>
  static void read(const py::handle& value, std::optional<T>& common, const Entry*& each) {
    if (!py::isinstance<Contiguous<Entry>>(value)) return read(value, common);
    each = py::reinterpret_borrow<Contiguous<Entry>>(value).data();
  }
};

}  // namespace sparsepath::bindings
