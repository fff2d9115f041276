// The solvers' results, as the records that _sparsepath_baseline.pyi describes.
#pragma once

#include "call.hpp"
#include "sparsepath/model/results.hpp"

namespace sparsepath::bindings {

inline py::object convert(const Work& work) {
  return record<Work>("core.Work", field("passes", work.passes),
                      field("sketch_passes", work.sketch_passes),
                      field("route", work.routes.name()));
}

// For SparseColumns and Codes.
template <class Compressed>
py::object compressed_columns(Compressed& matrix, Index rows) {
  return record<SparseColumns<double>>(
      "core.Columns", field("shape", std::pair(rows, length(matrix.starts) - 1)),
      field("data", to_numpy(matrix.values)), field("indices", to_numpy(matrix.rows)),
      field("indptr", to_numpy(matrix.starts)));
}

inline py::object convert(const Fit& fit, const Matrix& X) {
  const Index outputs = length(fit.intercept) / X.traits().parts;
  auto coef =
      outputs == 1 ? py::array_t<double>(X.cols()) : py::array_t<double>({X.cols(), outputs});
  double* entries = coef.mutable_data();
  std::fill_n(entries, coef.size(), 0);
  for (Index k = 0; k < length(fit.support); ++k) {
    std::copy_n(&fit.coef[k * outputs], outputs, entries + fit.support[k] * outputs);
  }
  return record<Fit>(
      "core.Fit", field("coef", coef),
      field("intercept", fit.intercept.size() == 1 ? py::cast(fit.intercept[0])
                                                   : py::object(to_numpy(fit.intercept))),
      field("support", to_numpy(fit.support)), field("selected", to_numpy(fit.selected)),
      field("residual_norm", fit.residual_norm),
      field("stop_reason", static_cast<int>(fit.stop_reason)), field("work", convert(fit.work)),
      field("gap", fit.gap));
}

template <class T>
py::object convert(Codes<T> codes, Index features) {
  return record<Codes<double>>(
      "core.Codes", field("coef", compressed_columns(codes, features)),
      field("intercept", to_numpy(codes.intercept)),
      field("residual_norm", to_numpy(codes.residual_norm)),
      field("stop_reason", to_numpy(codes.stop_reason)), field("picks", to_numpy(codes.picks)),
      field("pick_starts", to_numpy(codes.pick_starts)), field("work", convert(codes.work)),
      field("gap", to_numpy(codes.gap)));
}

template <class T>
py::array of_each(const std::vector<Event>& events, T Event::* member) {
  py::array_t<T> values(length(events));
  std::transform(events.begin(), events.end(), values.mutable_data(), std::mem_fn(member));
  return std::move(values);
}

inline py::object convert(const Path& path, const Design& design) {
  return record<Path>("core.Path", field("t", to_numpy(path.t)),
                      field("coef", compressed_columns(path.coef, design.cols())),
                      field("intercept", to_numpy(path.intercept)),
                      field("residual_norm", to_numpy(path.residual_norm)),
                      field("stop_reason", static_cast<int>(path.stop_reason)),
                      field("event_times", of_each(path.events, &Event::time)),
                      field("event_columns", of_each(path.events, &Event::column)),
                      field("event_entered", of_each(path.events, &Event::entered)),
                      field("complete", path.complete), field("selected", to_numpy(path.selected)),
                      field("pick_counts", to_numpy(path.picks)), field("work", convert(path.work)),
                      field("column_norms", to_numpy(design.moments().norm)));
}

inline py::object convert(const BregmanReplay& replay) {
  return record<BregmanReplay>(
      "core.Replay", field("columns", to_numpy(replay.columns)),
      field("included", to_numpy(replay.included)), field("gram", to_numpy(replay.gram)),
      field("targets", to_numpy(replay.targets)), field("bounds", to_numpy(replay.bounds)),
      field("coefficient_units", to_numpy(replay.coefficient_units)),
      field("side_effects", to_numpy(replay.side_effects)),
      field("states", compressed_columns(replay.states, length(replay.columns))),
      field("kappa", replay.kappa), field("time_unit", replay.time_unit),
      field("response_unit", replay.response_unit));
}

inline py::object convert(const BregmanPath& result, const Design& design) {
  return record<BregmanPath>("core.BregmanPath", field("path", convert(result.path, design)),
                             field("means", compressed_columns(result.means, design.cols())),
                             field("replay", convert(result.replay)), field("kappa", result.kappa),
                             field("step_sizes", to_numpy(result.steps.sizes)),
                             field("step_counts", to_numpy(result.steps.counts)),
                             field("t_max", result.t_max));
}

}  // namespace sparsepath::bindings
