// A call's options, from the dictionary that the Python layer has checked, and its runtime.
#pragma once

#include <string_view>

#include "arrays.hpp"
#include "sparsepath/solvers.hpp"

namespace sparsepath::bindings {

inline std::atomic<int> thread_limit{Runtime::kMostThreads};  // set by threadpoolctl
inline int default_threads() { return std::min(thread_limit.load(), usable_cores()); }

struct Request {
  explicit Request(const py::dict& options) {
    for (const auto& [key, value] : options) read(PyUnicode_AsUTF8(key.ptr()), value);
  }

  // Runs solve(runtime) without the GIL, taking it back now and then for signals and progress.
  template <class Solve>
  auto run(const Solve& solve) const {
    const auto report = [this](Index done) {
      const py::gil_scoped_acquire gil;
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (progress) progress(done);
    };
    const int count = threads > 0 ? threads : default_threads();
    const py::gil_scoped_release unlocked;
    Runtime runtime(count, report);
    auto result = solve(runtime);
    if (progress) report(runtime.done());
    return result;
  }

  DesignOptions design;
  BatchLimits limits;
  Model model;
  Rule rule = Rule::kOmp;
  BregmanOptions bregman;
  int threads = 0;
  py::handle progress;

 private:
  template <class T, class Entry>
  static void limit(const py::handle& value, std::optional<T>& common, const Entry*& each) {
    if (py::isinstance<py::array>(value)) {
      each = static_cast<const Entry*>(py::reinterpret_borrow<py::array>(value).data());
    } else {
      common = value.cast<T>();
    }
  }

  void read(std::string_view key, const py::handle& value) {
    Limits& common = limits.common;
    if (key == "n_nonzero_coefs")
      return limit(value, common.n_nonzero_coefs, limits.n_nonzero_coefs);
    if (key == "max_residual_norm")
      return limit(value, common.max_residual_norm, limits.max_residual_norm);
    if (key == "noise_std") return limit(value, common.noise_std, limits.noise_std);
    if (key == "t_max") common.t_max = value.cast<double>();
    if (key == "max_steps") common.max_steps = value.cast<Index>();
    if (key == "normalize") design.normalize = value.cast<bool>();
    if (key == "fit_intercept") design.fit_intercept = value.cast<bool>();
    if (key == "sample_weight") design.sample_weight = copy_of<VectorXd>(value);
    if (key == "include") model.include = copy_of<Indices>(value);
    if (key == "exclude") model.exclude = copy_of<Indices>(value);
    if (key == "groups") model.groups = copy_of<Indices>(value);
    if (key == "positive") model.positive = value.cast<bool>();
    if (key == "rule" && value.cast<std::string>() == "ols") rule = Rule::kOls;
    if (key == "loss" && value.cast<std::string>() == "logistic") model.loss = Loss::kLogistic;
    if (key == "loss" && value.cast<std::string>() == "multinomial")
      model.loss = Loss::kMultinomial;
    if (key == "kappa") bregman.kappa = value.cast<double>();
    if (key == "step") bregman.steps = copy_of<std::vector<double>>(value);
    if (key == "times") bregman.times = copy_of<std::vector<double>>(value);
    if (key == "n_threads")
      threads = static_cast<int>(std::min<Index>(value.cast<Index>(), Runtime::kMostThreads));
    if (key == "progress") progress = value;
  }
};

}  // namespace sparsepath::bindings
