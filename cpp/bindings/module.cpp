// The extension module: convert, release the GIL, call. It is built once for each instruction set.
#include "matrices.hpp"
#include "requests.hpp"
#include "sparsepath/sparsepath.hpp"

namespace sparsepath::bindings {
namespace {

// A design with its matrix and the Python object that holds the data.
class HeldDesign {
 public:
  HeldDesign(py::object source, bool may_copy)
      : source_(std::move(source)), matrix_(matrix_of(source_, may_copy)) {}

  const Matrix& matrix() const { return *matrix_; }
  const Design& design() const { return *design_; }
  const Design& prepare(DesignOptions options, Runtime& runtime) {
    if (design_) return *design_;
    if (matrix_->traits().parts == 2) {
      options.sample_weight = options.sample_weight.transpose().replicate<2, 1>().reshaped().eval();
    }
    design_ = std::make_unique<Design>(*matrix_, std::move(options), runtime);
    return *design_;
  }

 private:
  py::object source_;
  std::unique_ptr<Matrix> matrix_;
  std::unique_ptr<Design> design_;
};

// One solver call. X is a HeldDesign, or a plain array that is prepared for this call alone.
class Call {
 public:
  Call(const py::object& X, const py::array& y, const py::dict& options)
      : request(options), read_y(y), signals(y.ndim() > 1 ? y.shape(1) : 1) {
    held_ = py::isinstance<py::array>(X) ? &own_.emplace(X, true) : X.cast<HeldDesign*>();
    require(y.shape(0) * (y.dtype().kind() == 'c' ? 2 : 1) == held_->matrix().rows(),
            "y does not match X");
    request.model.response_epsilon = epsilon_of(y);
    // Too small ever to share, so not worth asking the system for its cores.
    if (rows() * columns() * signals <= 32768) request.threads = 1;
  }

  // solve(design, runtime)
  template <class Solve>
  auto on_design(const Solve& solve) {
    return request.run(
        [&](Runtime& runtime) { return solve(held_->prepare(request.design, runtime), runtime); });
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
  Index rows() const { return held_->matrix().rows(); }
  Index columns() const { return held_->matrix().cols(); }

  Request request;
  ArrayReader read_y;
  Index signals;

 private:
  std::optional<HeldDesign> own_;
  HeldDesign* held_;
};

py::tuple convert(const Path& path) {
  const Index count = length(path.events);
  py::array_t<double> times(count);
  py::array_t<Index> columns(count);
  py::array_t<bool> entered(count);
  for (Index k = 0; k < count; ++k) {
    times.mutable_data()[k] = path.events[k].time;
    columns.mutable_data()[k] = path.events[k].column;
    entered.mutable_data()[k] = path.events[k].entered;
  }
  return py::make_tuple(to_numpy(path.t), to_numpy(path.coef), to_numpy(path.intercept),
                        to_numpy(path.residual_norm), static_cast<int>(path.stop_reason),
                        py::make_tuple(times, columns, entered), path.complete,
                        to_numpy(path.selected), to_numpy(path.picks),
                        py::make_tuple(path.work.passes, path.work.sketch_passes));
}

py::tuple convert(const BregmanPath& result) {
  const BregmanReplay& replay = result.replay;
  return py::make_tuple(
      convert(result.path), result.kappa, result.step, result.t_max, to_numpy(result.means),
      py::make_tuple(to_numpy(replay.columns), to_numpy(replay.included), to_numpy(replay.gram),
                     to_numpy(replay.targets), to_numpy(replay.coefficient_units),
                     to_numpy(replay.side_effects), to_numpy(replay.states), replay.kappa,
                     replay.time_unit, replay.response_unit));
}

template <class T>
py::tuple convert(Codes<T> codes) {
  return py::make_tuple(
      py::make_tuple(to_numpy(codes.values), to_numpy(codes.rows), to_numpy(codes.starts)),
      to_numpy(codes.intercept), to_numpy(codes.residual_norm), to_numpy(codes.stop_reason),
      to_numpy(codes.picks), to_numpy(codes.pick_starts));
}

py::tuple solve_omp(const py::object& X, const py::array& y, const py::dict& options) {
  Call call(X, y, options);
  const Request& request = call.request;
  const Fit fit = call.on_data([&](const Design& design, const MatrixXd& values, Runtime& runtime) {
    return omp(design, values, request.limits.common, runtime, request.model, request.rule);
  });
  // One real output is the common case, and gets its dense vector and its number from here.
  const bool simple = fit.intercept.size() == 1;
  py::array_t<double> coef(simple ? call.columns() : length(fit.coef));
  double* entries = coef.mutable_data();
  std::fill_n(entries, coef.size(), 0);
  for (Index k = 0; k < length(fit.coef); ++k) entries[simple ? fit.support[k] : k] = fit.coef[k];
  return py::make_tuple(coef,
                        simple ? py::object(py::float_(fit.intercept[0])) : to_numpy(fit.intercept),
                        to_numpy(fit.support), to_numpy(fit.selected), fit.residual_norm,
                        static_cast<int>(fit.stop_reason), fit.work.passes, fit.work.sketch_passes);
}

py::tuple solve_joint(const py::object& X, const py::array& Y, const py::dict& options) {
  Call call(X, Y, options);
  return convert(call.on_data([&](const Design& design, const MatrixXd& values, Runtime& runtime) {
    return omp_joint(design, values, call.request.limits.common, runtime, call.request.model);
  }));
}

py::tuple solve_path(const std::string& solver, const py::object& X, const py::array& y,
                     const py::dict& options) {
  Call call(X, y, options);
  const Limits& limits = call.request.limits.common;
  const Model& model = call.request.model;
  if (solver == "lb" || solver == "linearized_iss") {
    const auto solve = solver == "lb" ? lb_path : linearized_iss_path;
    return convert(
        call.on_data([&](const Design& design, const MatrixXd& values, Runtime& runtime) {
          return solve(design, values.col(0), limits, call.request.bregman, runtime, model);
        }));
  }
  return convert(call.on_data([&](const Design& design, const MatrixXd& values, Runtime& runtime) {
    if (solver == "omp") return omp_path(design, values, limits, runtime, model, call.request.rule);
    return (solver == "iss" ? iss_path : lasso_path)(design, values.col(0), limits, runtime, model);
  }));
}

template <class T>
py::tuple solve_batch(const py::object& X, const py::array& Y, const py::object& mask,
                      const py::dict& options) {
  Call call(X, Y, options);
  Signals signals{call.rows(), call.signals, std::cref(call.read_y), {}};
  if (!mask.is_none()) signals.mask = ArrayReader(py::reinterpret_borrow<py::array>(mask));
  return convert(call.on_design([&](const Design& design, Runtime& runtime) {
    return omp_batch<T>(design, signals, call.request.limits, runtime, call.request.model,
                        call.request.rule);
  }));
}

py::tuple solve_gram(const py::array& G, const py::array& Xy, const py::object& squared_norms,
                     const py::dict& options) {
  const Request request(options);
  const auto norms = copy_of<std::vector<double>>(squared_norms);
  const GramData data{G.shape(0),
                      Xy.shape(1),
                      ArrayReader(G),
                      ArrayReader(Xy),
                      norms.empty() ? nullptr : norms.data(),
                      request.design.normalize,
                      std::max(epsilon_of(G), epsilon_of(Xy))};
  return convert(request.run([&](Runtime& runtime) {
    return omp_gram(data, request.limits, runtime, request.model, request.rule);
  }));
}

MatrixXd matrix_copy(const Contiguous<double>& array) {
  return Eigen::Map<const MatrixXd>(array.data(), array.shape(0), array.shape(1));
}

// Continues a Bregman path for `count` of these steps or, with none, by the flow for `time`.
py::tuple replay(const Contiguous<double>& gram, const py::object& targets, const py::object& x,
                 const py::object& block_starts, double kappa, const py::object& steps, Index count,
                 double time) {
  const MatrixXd block = matrix_copy(gram);
  const auto c = copy_of<VectorXd>(targets), start = copy_of<VectorXd>(x);
  const auto starts = copy_of<Indices>(block_starts);
  const auto sizes = copy_of<std::vector<double>>(steps);
  const auto [end, integral] = Request(py::dict()).run([&](Runtime& runtime) {
    if (sizes.empty()) return replay_flow(block, c, start, kappa, time);
    return replay_iterations(block, c, start, starts, kappa, sizes, count, runtime);
  });
  return py::make_tuple(to_numpy(end), to_numpy(integral));
}

void bind_design(py::module_& module) {
  py::class_<HeldDesign>(module, "Design", py::module_local())
      .def(py::init(
          [](const py::object& source, bool may_copy, bool reused, const py::dict& options) {
            auto held = std::make_unique<HeldDesign>(source, may_copy);
            Request request(options);
            request.design.reused = reused;
            request.run([&](Runtime& runtime) { return &held->prepare(request.design, runtime); });
            return held;
          }))
      .def("means", [](const HeldDesign& held) { return to_numpy(held.design().moments().mean); })
      .def("norms", [](const HeldDesign& held) { return to_numpy(held.design().moments().norm); })
      .def("unit_columns",
           [](const HeldDesign& held, const py::object& indices) {
             const auto columns = copy_of<Indices>(indices);
             return to_numpy(Request(py::dict()).run([&](Runtime& runtime) {
               MatrixXd out(held.design().rows(), length(columns));
               for (Index k = 0; k < out.cols(); ++k) {
                 runtime.poll();
                 held.design().read(0, columns[k], out.col(k));
               }
               return out;
             }));
           })
      .def("correlate", [](const HeldDesign& held, const Contiguous<double>& vectors) {
        const Eigen::Map<const MatrixXd> in(vectors.data(), vectors.shape(0), vectors.shape(1));
        return to_numpy(Request(py::dict()).run([&](Runtime& runtime) {
          MatrixXd out(held.design().cols(), in.cols());
          Design::Workspace space;
          held.design().correlate(in, out, space, runtime);
          return out;
        }));
      });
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

PYBIND11_MODULE(SPARSEPATH_MODULE, module) {
  using namespace sparsepath::bindings;
  py::register_local_exception<sparsepath::NonFiniteInput>(module, "NonFiniteInput",
                                                           PyExc_ValueError);
  bind_design(module);
  module.def("default_threads", default_threads);
  module.def("omp", solve_omp);
  module.def("joint", solve_joint);
  module.def("path", solve_path);
  module.def("batch_double", solve_batch<double>);
  module.def("batch_single", solve_batch<float>);
  module.def("gram", solve_gram);
  module.def("replay", replay);
}
