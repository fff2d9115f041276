// The covariance of a fit's coefficients. With the loss's Hessian H = L L', it is L^-T L^-1.
#pragma once

#include "sparsepath/model/newton_fit.hpp"
#include "sparsepath/selection.hpp"

namespace sparsepath {

namespace detail {

// L^-1 for the Hessian at a fit's minimum, with a column for each of its columns and outputs.
inline MatrixXd inverse_hessian_root(const NewtonFit& fit, Runtime& runtime) {
  const SmoothLoss& loss = fit.loss();
  const MatrixXd columns = fit.matrix();
  const Index k = columns.cols(), outputs = fit.coefs().cols();
  // Where only differences between outputs matter, the last is held still.
  const Index free = outputs - (loss.ignores_level_of_outputs() ? 1 : 0);
  MatrixXd hessian(k * free, k * free), curved(columns.rows(), k);
  for (Index c = 0; c < free; ++c) {
    for (Index d = 0; d <= c; ++d) {
      runtime.poll();
      loss.apply_curvature(c, d, columns, curved);
      hessian.block(d * k, c * k, k, k) = columns.transpose().lazyProduct(curved);
    }
  }
  Cholesky factor(1, k * free);
  for (Index j = 0; j < k * free; ++j) {
    auto row = hessian.col(j).head(j);
    factor.forward(row);
    const double squared_pivot = hessian(j, j) - row.squaredNorm();
    if (!(squared_pivot > tolerance::of_sum(columns.rows()) * hessian(j, j))) return {};
    factor.append(row, std::sqrt(squared_pivot));
  }
  // Each coefficient as a combination of the free ones: the fit's rows are centred if one is held.
  const Index used = length(fit.columns());
  const double level = free < outputs ? 1 / static_cast<double>(outputs) : 0;
  MatrixXd root = MatrixXd::Zero(k * free, used * outputs);
  for (Index j = 0; j < root.cols(); ++j) {
    for (Index c = 0; c < free; ++c) {
      root(c * k + k - used + j / outputs, j) = (c == j % outputs ? 1 : 0) - level;
    }
  }
  factor.forward(root);
  return root;
}

}  // namespace detail

SPARSEPATH_DEFINITION Covariance covariance(const Design& design, const ConstBlock& y,
                                            const Indices& columns, Runtime& runtime,
                                            const Model& model) {
  require(design.parts() == 1 && model.include.empty() && !model.positive && model.ridge == 0,
          "a covariance needs a real X and an unconstrained model");
  Problem problem(design, y, model, runtime);
  const auto fill = [&](auto& fit) {
    for (const Index column : columns) {
      require(0 <= column && column < design.cols(), "a support must name columns");
      if (problem.score_scales()[column] > 0) fit.append(column);
    }
    return fit.columns();
  };
  Covariance result;
  if (problem.squared()) {
    require(problem.outputs() == 1, "a covariance needs one signal");
    LeastSquares fit(problem);
    result.columns = fill(fit);
    result.root.setIdentity(fit.size(), fit.size());
    fit.factor().forward(result.root);
  } else {
    NewtonFit fit(problem);
    result.columns = fill(fit);
    fit.refit();
    result.root = detail::inverse_hessian_root(fit, runtime);
  }
  for (Index j = 0; j < result.root.cols(); ++j) {
    result.root.col(j) *= design.inverse_norms()[result.columns[j / problem.outputs()]];
  }
  return result;
}

}  // namespace sparsepath
