// The definitions of what selection.hpp declares, with those in covariance.hpp.
#pragma once

#include "sparsepath/linalg/products.hpp"
#include "sparsepath/selection/covariance.hpp"
#include "sparsepath/selection/elimination.hpp"

namespace sparsepath {

SPARSEPATH_DEFINITION Refitted refit(const Design& design, const ConstBlock& y,
                                     const Indices& columns, Runtime& runtime, const Model& model) {
  Problem problem(design, y, model, runtime);
  detail::SubsetFits fits(problem);
  Refit& fit = fits.fit(columns);
  if (fit.plain() != nullptr) fit.plain()->polish();
  Refitted result{{}, fit.residual()};
  fit.write(result.fit);
  result.fit.selected = result.fit.support;
  const Refit::Status status = fit.status();
  result.fit.stop_reason = status.separable   ? StopReason::kSeparable
                           : status.exact_fit ? StopReason::kExactFit
                                              : StopReason::kNonzeroCoefs;
  return result;
}

SPARSEPATH_DEFINITION std::vector<Subset> refit_each(const Design& design, const ConstBlock& y,
                                                     const std::vector<Indices>& supports,
                                                     const Criterion& criterion, Runtime& runtime,
                                                     const Model& model) {
  Problem problem(design, y, model, runtime);
  detail::SubsetFits fits(problem);
  const detail::Scorer scorer(criterion, problem);
  std::vector<Subset> subsets;
  double best = kInfinity;
  for (Indices support : supports) {
    runtime.poll();
    std::sort(support.begin(), support.end());
    // No misfit is below that of a perfect fit, so a large enough price cannot win.
    Subset& subset = subsets.emplace_back(Subset{support, length(fits.groups_of(support)), 0});
    if (scorer.score(subset) < best) {
      subset = fits.summary(support);
      best = std::min(best, scorer.score(subset));
    } else {
      subset.residual_norm = kInfinity;
    }
  }
  return subsets;
}

SPARSEPATH_DEFINITION Indices eliminate(const Design& design, const ConstBlock& y,
                                        const std::vector<Indices>& starts,
                                        const Criterion& criterion, Runtime& runtime,
                                        const Model& model) {
  Problem problem(design, y, model, runtime);
  return detail::Elimination(problem, criterion).run(starts);
}

// Cholesky's method, always on the column that has the largest share left outside the span.
SPARSEPATH_DEFINITION MatrixXd rows_of_gram(const MatrixXd& gram, Index rows, Runtime& runtime) {
  const Index size = gram.rows();
  require(size > 0 && gram.cols() == size, "a Gram matrix must be square");
  const VectorXd squares = gram.diagonal().cwiseMax(std::numeric_limits<double>::min());
  const double rounding = tolerance::of_sum(rows) + tolerance::of_sum(size);
  MatrixXd lower = MatrixXd::Zero(size, size + 1);
  VectorXd left = gram.diagonal();
  Index rank = 0;
  for (Index pivot = 0; left.cwiseQuotient(squares).maxCoeff(&pivot) > rounding; ++rank) {
    runtime.poll();
    const VectorXd row = lower.row(pivot).head(rank);
    const VectorXd rest = gram.col(pivot) - lower.leftCols(rank) * row;
    lower.col(rank) = rest / std::sqrt(left[pivot]);
    left -= lower.col(rank).cwiseAbs2();
    left[pivot] = 0;
  }
  lower(size - 1, rank) = std::sqrt(rounding * squares[size - 1]);
  return lower.leftCols(rank + 1).transpose();
}

SPARSEPATH_DEFINITION MatrixXd partial_product(const Matrix& matrix, const Indices& rows,
                                               const Indices& columns, const ConstBlock& coefs,
                                               Runtime& runtime) {
  const auto within = [](const Indices& indices, Index size) {
    return std::all_of(indices.begin(), indices.end(), [&](Index i) { return 0 <= i && i < size; });
  };
  require(within(rows, matrix.rows()) && within(columns, matrix.cols()) &&
              coefs.rows() == length(columns),
          "a product needs rows and columns of X, and one row of coefficients for each column");
  MatrixXd block(length(rows), length(columns)), out(length(rows), coefs.cols());
  VectorXd column(matrix.rows());
  for (Index k = 0; k < length(columns); ++k) {
    runtime.poll();
    matrix.read(0, columns[k], column);
    block.col(k) = column(rows);
  }
  Scratch scratch;
  const auto line = [&](Index l, Index i) { return PlainLine<double>{&block(i, l)}; };
  threaded_combinations(line, coefs, out, 1024, 1, scratch, runtime);
  return out;
}

}  // namespace sparsepath
