// The iteration's default step.
#pragma once

#include <random>

#include "sparsepath/linalg/lanczos.hpp"
#include "sparsepath/model/problem.hpp"

namespace sparsepath {

// The caller's step with step kappa L = 1, where L bounds the loss's curvature: half the largest
// that is always stable. That leaves room for the few per cent by which a short Lanczos run
// underestimates |X|_2^2.
inline double safe_step(Problem& problem, double callers_kappa) {
  const Design& design = problem.design();
  // Only squared loss has the included columns projected out.
  VectorXd squared_gains = problem.gains().cwiseAbs2();
  if (!problem.squared())
    squared_gains(problem.included()) = design.gains()(problem.included()).cwiseAbs2();
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): the answer must repeat
  VectorXd coefs(problem.cols()), fitted(problem.rows());
  for (double& entry : coefs) entry = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;
  const VectorXd gains = squared_gains.cwiseSqrt();
  Design::Workspace space;
  Lanczos lanczos;
  lanczos.run(
      [&](const ConstVector& in, Eigen::Ref<VectorXd> out) {
        out = gains.cwiseProduct(in);
        design.multiply(out, fitted, space, problem.runtime());
        problem.project(fitted);
        problem.project(fitted);  // little of it may have been left
        design.correlate(fitted, out, space, problem.runtime());
        out.array() *= gains.array();
      },
      coefs, 12);
  double curvature = lanczos.value(lanczos.steps() - 1);
  if (!problem.squared()) {
    curvature =
        std::max(curvature, design.centred() ? 1.0 : 0.0) * problem.make_loss()->curvature_bound();
  }
  const double norm = problem.original().largest_scaled_norm();
  return problem.original().samples() / norm / (callers_kappa * norm) / curvature;
}

}  // namespace sparsepath
