// Refits, elimination and held-out predictions, for sparsepath.selection.
#include "sparsepath/selection.hpp"

#include "results.hpp"

namespace sparsepath::bindings {
namespace {

// Consecutive runs of `columns`, of these sizes.
std::vector<Indices> split(const Contiguous<Index>& columns, const Contiguous<Index>& sizes) {
  std::vector<Indices> runs;
  for (Index k = 0, first = 0; k < sizes.size(); first += sizes.at(k++)) {
    require(0 <= sizes.at(k) && first + sizes.at(k) <= columns.size(), "too few columns");
    runs.emplace_back(columns.data() + first, columns.data() + first + sizes.at(k));
  }
  return runs;
}

// Returns function(design, y, arguments..., runtime, model).
template <class Function, class... Arguments>
auto on_model(Call& call, const Function& function, const Arguments&... arguments) {
  return call.on_data([&](const Design& design, const MatrixXd& y, Runtime& runtime) {
    return function(design, y, arguments..., runtime, call.options.model);
  });
}

py::object bound_refit(const py::object& X, const py::array& y, const py::array& columns,
                       const py::dict& options) {
  Call call(X, y, options);
  const Refitted found = on_model(call, refit, copy_of<Indices>(columns));
  return record<Refitted>("core.Refitted", field("fit", convert(found.fit, call.matrix())),
                          field("residual", to_numpy(found.residual)));
}

py::object bound_refit_each(const py::object& X, const py::array& y, const py::array& columns,
                            const py::array& sizes, const Criterion& criterion,
                            const py::dict& options) {
  Call call(X, y, options);
  std::vector<double> norms;
  Indices used, choices;
  for (const Subset& subset : on_model(call, refit_each, split(columns, sizes), criterion)) {
    norms.push_back(subset.residual_norm);
    used.push_back(length(subset.columns));
    choices.push_back(subset.choices);
  }
  return record<Subset>("core.Subsets", field("residual_norm", to_numpy(norms)),
                        field("size", to_numpy(used)), field("choices", to_numpy(choices)));
}

py::array bound_eliminate(const py::object& X, const py::array& y, const py::array& columns,
                          const py::array& sizes, const Criterion& criterion,
                          const py::dict& options) {
  Call call(X, y, options);
  return to_numpy(on_model(call, eliminate, split(columns, sizes), criterion));
}

py::object bound_covariance(const py::object& X, const py::array& y, const py::array& columns,
                            const py::dict& options) {
  Call call(X, y, options);
  const Covariance found = on_model(call, covariance, copy_of<Indices>(columns));
  return record<Covariance>("core.Covariance", field("columns", to_numpy(found.columns)),
                            field("root", to_numpy(found.root)));
}

py::array bound_rows_of_gram(const Contiguous<double>& gram, Index rows) {
  const MatrixXd entries = matrix_view(gram);
  return to_numpy(
      Options().run([&](Runtime& runtime) { return rows_of_gram(entries, rows, runtime); }));
}

py::array bound_product(const HeldDesign& X, const py::array& rows, const py::array& columns,
                        const Contiguous<double>& coefs, const py::dict& options) {
  const auto row_list = copy_of<Indices>(rows), column_list = copy_of<Indices>(columns);
  const auto factors = matrix_view(coefs);
  return to_numpy(Options(options).run([&](Runtime& runtime) {
    return partial_product(X.matrix(), row_list, column_list, factors, runtime);
  }));
}

}  // namespace

void bind_selection(py::module_& module) {
  using py::literals::operator""_a;
  using Prices = std::vector<double>;
  py::class_<Criterion>(module, "Criterion", py::module_local())
      .def(py::init([](double weight, const py::array& size, const py::array& choice, Index most) {
             return Criterion{weight, copy_of<Prices>(size), copy_of<Prices>(choice), most};
           }),
           "misfit_weight"_a, "size_price"_a, "choice_price"_a, "max_size"_a);
  module.def("refit", bound_refit);
  module.def("refit_each", bound_refit_each);
  module.def("eliminate", bound_eliminate);
  module.def("covariance", bound_covariance);
  module.def("rows_of_gram", bound_rows_of_gram);
  module.def("partial_product", bound_product);
}

}  // namespace sparsepath::bindings
