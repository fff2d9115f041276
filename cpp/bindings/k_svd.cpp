// Dictionary learning. The state crosses as a dictionary of plain values, so that it can be stored.
#include "call.hpp"
#include "sparsepath/solvers.hpp"

namespace sparsepath::bindings {
namespace {

py::tuple step(const Contiguous<double>& atoms, const py::dict& memory, const py::array& Y,
               std::optional<Index> total_signals, const py::dict& fields) {
  using py::literals::operator""_a;
  const Options options(fields);
  DictionaryState state{matrix_view(atoms)};
  if (!memory.empty()) {
    state.signals_seen = memory["signals_seen"].cast<Index>();
    state.scale = memory["scale"].cast<double>();
    state.inertia = copy_of<VectorXd>(memory["inertia"]);
    state.recent_signals = memory["recent_signals"].cast<Index>();
    state.recent_uses = copy_of<VectorXd>(memory["recent_uses"]);
    state.recent_energy = copy_of<VectorXd>(memory["recent_energy"]);
  }
  const ArrayReader read(Y);
  MatrixXd signals(Y.shape(0), Y.shape(1));
  options.run([&](Runtime& runtime) {
    read(0, 0, signals);
    k_svd_step(state, std::move(signals), options.limits.common, runtime,
               total_signals.value_or(kNever));
    return state.signals_seen;
  });
  return py::make_tuple(
      to_numpy(state.atoms),
      py::dict("signals_seen"_a = state.signals_seen, "scale"_a = state.scale,
               "inertia"_a = to_numpy(state.inertia), "recent_signals"_a = state.recent_signals,
               "recent_uses"_a = to_numpy(state.recent_uses),
               "recent_energy"_a = to_numpy(state.recent_energy)));
}

}  // namespace

void bind_k_svd(py::module_& module) { module.def("k_svd_step", step); }

}  // namespace sparsepath::bindings
