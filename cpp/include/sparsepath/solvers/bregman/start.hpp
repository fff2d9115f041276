// What the gradient at time 0 says of a Bregman path.
#pragma once

#include "sparsepath/design/grouping.hpp"
#include "sparsepath/screen/sweeper.hpp"

namespace sparsepath {

struct BregmanStart {
  BregmanStart(Problem& problem, Sweeper& sweeper, const Grouping& grouping,
               const ConstBlock& residual) {
    MatrixXd correlations(problem.cols(), problem.outputs());
    sweeper.sweep_exactly(residual, correlations);
    if (problem.model().positive) correlations = correlations.cwiseMax(0);
    const double zero = 2 * problem.rounding() * problem.scale().norm;
    double fastest = 0;
    Index first = 0;
    for (Index group = 0; group < grouping.groups(); ++group) {
      double speed = 0;
      for (Index k = 0; k < grouping.size(group); ++k) {
        const Index j = grouping.member(group, k);
        const double score_scale = problem.score_scales()[j],
                     largest = correlations.row(j).cwiseAbs().maxCoeff();
        if (largest <= zero) continue;
        speed = grouping.trivial() ? score_scale * largest
                                   : std::hypot(speed, score_scale * correlations.row(j).norm());
        const bool complex = problem.original().parts() == 2;
        const double size = complex ? std::hypot(largest, correlations(j ^ 1, 0)) : largest;
        largest_gradient = std::max(largest_gradient, score_scale * size);
      }
      if (speed > fastest) first = grouping.member(group, 0);
      fastest = std::max(fastest, speed);
    }
    first_entry = 1 / fastest / problem.time_unit();
    VectorXd column(problem.rows());
    problem.read(first, column);
    first_length = problem.original().score_scales()[first] * column.norm();
  }

  double first_entry = 0;       // the caller's time; infinite if nothing ever enters
  double first_length = 0;      // of a column that enters then
  double largest_gradient = 0;  // over its penalty factor
};

}  // namespace sparsepath
