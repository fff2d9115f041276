// The extension module: convert, release the GIL, call. It is built once for each instruction set.
#include "results.hpp"
#include "sparsepath/loss/table.hpp"
#include "sparsepath/solvers.hpp"

namespace sparsepath::bindings {
namespace {

py::object solve_omp(const py::object& X, const py::array& y, const py::dict& fields) {
  Call call(X, y, fields);
  const Options& options = call.options;
  const Fit fit = call.on_data([&](const Design& design, const MatrixXd& values, Runtime& runtime) {
    return omp(design, values, options.limits.common, runtime, options.model, options.rule);
  });
  return convert(fit, call.matrix());
}

py::object solve_batch(const py::object& X, const py::array& Y,
                       const std::optional<py::array>& mask, bool single_precision,
                       const py::dict& fields) {
  Call call(X, Y, fields);
  const Options& options = call.options;
  const Index features = call.matrix().cols();
  if (options.joint && call.signals > 0) {
    const auto solve = [&](const Design& design, const MatrixXd& values, Runtime& runtime) {
      return omp_joint(design, values, options.limits.common, runtime, options.model);
    };
    return convert(call.on_data(solve), features);
  }
  Signals signals{call.matrix().rows(), call.signals, std::cref(call.read_y), {}};
  if (mask) signals.mask = ArrayReader(*mask);
  const auto by = [&](const auto& batch) {
    const auto solve = [&](const Design& design, Runtime& runtime) {
      return batch(design, signals, options.limits, runtime, options.model, options.rule);
    };
    return convert(call.on_design(solve), features);
  };
  return single_precision ? by(omp_batch<float>) : by(omp_batch<double>);
}

py::object solve_gram(const py::array& G, const py::array& Xy, const py::object& squared_norms,
                      const py::dict& fields) {
  const Options options(fields);
  const auto norms = copy_of<std::vector<double>>(squared_norms);
  const GramData data{G.shape(0),
                      Xy.shape(1),
                      ArrayReader(G),
                      ArrayReader(Xy),
                      norms.empty() ? nullptr : norms.data(),
                      options.design.normalize,
                      std::max(epsilon_of(G), epsilon_of(Xy))};
  const auto solve = [&](Runtime& runtime) {
    return omp_gram(data, options.limits, runtime, options.model, options.rule);
  };
  return convert(options.run(solve), data.features);
}

double measure_noise(const py::object& X, const py::array& y, const py::dict& fields) {
  Call call(X, y, fields);
  return call.on_data([&](const Design& design, const MatrixXd& values, Runtime& runtime) {
    return robust_noise_std(design, values, runtime, call.options.model);
  });
}

// Binds a path solver, by which of the signatures in solvers.hpp it has.
template <class Solver>
void bind_path(py::module_& module, const char* name, Solver* solver) {
  module.def(name, [solver](const py::object& X, const py::array& y, const py::dict& fields) {
    Call call(X, y, fields);
    const Options& options = call.options;
    const Limits& limits = options.limits.common;
    const auto solve = [&](const Design& design, const MatrixXd& values, Runtime& runtime) {
      if constexpr (std::is_same_v<Solver, decltype(omp_path)>) {
        return solver(design, values, limits, runtime, options.model, options.rule);
      } else if constexpr (std::is_same_v<Solver, decltype(lb_path)>) {
        return solver(design, values, limits, options.bregman, runtime, options.model);
      } else {
        return solver(design, values.col(0), limits, runtime, options.model);
      }
    };
    const auto path = call.on_data(solve);
    return convert(path, call.design());
  });
}

// Continues a Bregman path by these runs of steps or, with none, by the flow for `time`.
py::object replay(const Contiguous<double>& gram, const py::array& targets, const py::array& x,
                  const py::array& bounds, const py::object& block_starts, double kappa,
                  const py::object& sizes, const py::object& counts, double time) {
  const MatrixXd block = matrix_view(gram);
  const auto c = copy_of<VectorXd>(targets), start = copy_of<VectorXd>(x),
             factors = copy_of<VectorXd>(bounds);
  const auto starts = copy_of<Indices>(block_starts);
  const StepRuns steps{copy_of<std::vector<double>>(sizes), copy_of<Indices>(counts)};
  const auto replayed = Options().run([&](Runtime& runtime) {
    if (steps.sizes.empty()) return replay_flow(block, c, start, kappa, time);
    return replay_iterations(block, c, start, factors, starts, kappa, steps, runtime);
  });
  return record<decltype(replayed)>("core.Replayed", field("x", to_numpy(replayed.first)),
                                    field("integral", to_numpy(replayed.second)));
}

void bind(py::module_& module) {
  using py::literals::operator""_a;
  py::register_local_exception<NonFiniteInput>(module, "NonFiniteInput", PyExc_ValueError);
  py::enum_<Loss> losses(module, "Loss", py::module_local());
  for (const LossKind& kind : loss_kinds()) losses.value(kind.name, kind.loss);
  py::enum_<Rule>(module, "Rule", py::module_local())
      .value("omp", Rule::kOmp)
      .value("ols", Rule::kOls);
  py::class_<Cancellation, std::shared_ptr<Cancellation>>(module, "Cancellation",
                                                          py::module_local())
      .def(py::init())
      .def("watch", &Cancellation::watch)
      .def("cancel", &Cancellation::cancel)
      .def_static("check", &Cancellation::check);
  module.def("default_threads", default_threads);
  module.def("force_route", [](const std::optional<std::string>& names) {
    forced_routes = names ? std::optional(Routes(*names)) : std::nullopt;
  });
  bind_design(module);
  bind_selection(module);
  bind_lasso(module);
  module.def("omp", solve_omp);
  module.def("omp_batch", solve_batch);
  module.def("omp_gram", solve_gram);
  module.def("robust_noise_std", measure_noise);
  module.attr("HUBER_THRESHOLD") = HuberLoss::kDefaultThreshold;
  bind_k_svd(module);
  bind_path(module, "omp_path", omp_path);
  bind_path(module, "iss_path", iss_path);
  bind_path(module, "lasso_path", lasso_path);
  bind_path(module, "lb_path", lb_path);
  bind_path(module, "linearized_iss_path", linearized_iss_path);
  module.def("replay", replay, "gram"_a, "targets"_a, "x"_a, "bounds"_a, "block_starts"_a,
             "kappa"_a, "sizes"_a, "counts"_a, "time"_a);
}

}  // namespace
}  // namespace sparsepath::bindings

// threadpoolctl finds these by name.
extern "C" PYBIND11_EXPORT int sparsepath_get_num_threads() {
  return sparsepath::bindings::default_threads();
}
extern "C" PYBIND11_EXPORT void sparsepath_set_num_threads(int threads) {
  // Restoring what get reported lifts the limit, so that a later change of affinity still counts.
  const bool lifted = threads >= sparsepath::usable_cores();
  sparsepath::bindings::thread_limit =
      lifted ? sparsepath::Runtime::kMostThreads : std::max(1, threads);
}

PYBIND11_MODULE(SPARSEPATH_MODULE, module) { sparsepath::bindings::bind(module); }
