// OMP for one signal by Gram arithmetic. A step then costs one Gram column and
// no other work on vectors of length n, which wins where X is small or most columns will be used.
#pragma once

#include <array>

#include "sparsepath/design/gram.hpp"
#include "sparsepath/plan/plan.hpp"
#include "sparsepath/solvers/gram/column_judge.hpp"

namespace sparsepath::detail {

// Columns of U'U, padded as GramCorrelations wants them.
class GramColumns {
 public:
  GramColumns(const Design& design, Route route, Runtime& runtime)
      : design_(design),
        runtime_(runtime),
        stride_(round_up(design.cols(), kGramStrip<double>) + 8),
        whole_(route == Route::kWholeGram),
        entries_(stride_ * (whole_ ? design.cols() : kSpares + 1) + 2 * design.rows()) {
    const Index p = design.cols();
    if (whole_) fill_gram(design, {}, {column(0), stride_}, runtime);
    for (Index j = 0; j < (whole_ ? p : kSpares + 1); ++j)
      std::fill(column(j) + p, column(j + 1), 0);
    spares_.fill(-1);
  }

  // A sweep for two vectors costs little more than one, so each also serves the runner-up.
  const double* get(Index j, const GramCorrelations<double>& state) {
    if (whole_) return column(j);
    for (Index slot = 0; slot < kSpares; ++slot) {
      if (spares_[slot] == j) return column(slot + 1);
    }
    const Index slot = sweeps_++ % kSpares;
    const Index next = spares_[slot] = state.runner_up(spares_.data(), kSpares);
    Eigen::Map<MatrixXd> vectors(entries_.data(), design_.rows(), next < 0 ? 1 : 2);
    design_.read(0, j, vectors.col(0));
    if (next >= 0) design_.read(0, next, vectors.col(1));
    using Strided = Eigen::Map<MatrixXd, 0, Eigen::OuterStride<>>;
    Strided products(column(0), design_.cols(), vectors.cols(), (slot + 1) * stride_);
    design_.correlate(vectors, products, space_, runtime_);
    return column(0);
  }

 private:
  static constexpr Index kSpares = 4;

  double* column(Index k) const { return entries_.data() + 2 * design_.rows() + k * stride_; }

  const Design& design_;
  Runtime& runtime_;
  Index stride_, sweeps_ = 0;
  bool whole_;
  Buffer<double> entries_;  // two columns of U, then the Gram columns
  std::array<Index, kSpares> spares_;
  Design::Workspace space_;
};

// Returns false if this is not the way, or if rounding could have changed a decision.
inline bool omp_by_gram(const Design& design, const ConstBlock& y, const Limits& limits,
                        Runtime& runtime, const Model& model, Rule rule, Fit& fit) {
  const auto route = Plan(design, runtime).gram_route(limits, model, rule);
  if (!route || y.cols() != 1 || y.rows() != design.rows()) return false;
  const Index n = design.rows(), p = design.cols();
  ColumnTerms<double> terms(p, model, rule);
  terms.set(design);
  VectorXd standard = y, correlations = VectorXd::Zero(round_up(p, kGramStrip<double>));
  const Observation seen = Observation::of(design, nullptr, standard.data());
  Design::Workspace space;
  design.correlate(standard, correlations.head(p), space, runtime);

  // Data in single precision does not hold the digits that polishing would add.
  const bool polish =
      std::min(design.matrix().traits().epsilon, model.response_epsilon) <= kEpsilon;
  GramColumns gram(design, *route, runtime);
  CheckedPursuit<double> pursuit(p, model, rule);
  Index column = start_checked(pursuit, seen, correlations.data(), terms, limits, runtime, polish);
  while (column >= 0) {
    if (n * p > 65536) runtime.poll();
    column = pursuit.resume(gram.get(column, pursuit.state()));
    runtime.set_done(pursuit.state().factor().size());
  }
  fit.work = runtime.work;
  fit.work.routes.add(*route);
  return pursuit.write(fit) && std::isfinite(fit.intercept[0]) &&
         std::all_of(fit.coef.begin(), fit.coef.end(), [](double b) { return std::isnormal(b); });
}

}  // namespace sparsepath::detail
