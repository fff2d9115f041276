// Refits on given columns, and backward elimination. Defined in selection/.
//
// Columns that are listed here are free ones: the model's included columns are in every fit.
#pragma once

#include "sparsepath/design/design.hpp"
#include "sparsepath/model/results.hpp"

namespace sparsepath {

// An information criterion, lowest best. A model of k columns that took c choices (one for each
// group, or else for each column) scores
//
//   misfit_weight * misfit + size_price[k] + c * choice_price[k],
//
// where the misfit is the log of the residual norm for squared loss, and else the deviance.
struct Criterion {
  double misfit_weight = 1;
  std::vector<double> size_price, choice_price;  // at least 0, for each k that can occur
  Index max_size = 0;                            // a larger model is no candidate
};

// A refit's summary. It leaves out columns that depend on the others or that `positive` holds at 0.
struct Subset {
  Indices columns;  // ascending
  Index choices = 0;
  double residual_norm = kInfinity;
  bool exact_fit = false;
};

struct Refitted {
  Fit fit;
  MatrixXd residual;  // weighted like the design's rows, up to a factor; minus the loss's gradient
};

// The model's fit on exactly these columns.
Refitted refit(const Design& design, const ConstBlock& y, const Indices& columns, Runtime& runtime,
               const Model& model = {});

// The refit on each support. One that provably cannot beat an earlier one keeps an infinite norm.
std::vector<Subset> refit_each(const Design& design, const ConstBlock& y,
                               const std::vector<Indices>& supports, const Criterion& criterion,
                               Runtime& runtime, const Model& model = {});

// The columns of the best model that backward elimination meets from any of the starts. Groups
// leave whole. Removing any one more column or group would not improve it.
Indices eliminate(const Design& design, const ConstBlock& y, const std::vector<Indices>& starts,
                  const Criterion& criterion, Runtime& runtime, const Model& model = {});

// For the fit on these columns with no ridge, signs or included columns: the inverse of the Fisher
// information at unit noise, as root' root. `root` has one column for each column and output, in
// that order. It is empty if the fit is no strict minimum.
struct Covariance {
  Indices columns;  // those that do not depend on the others
  MatrixXd root;
};
Covariance covariance(const Design& design, const ConstBlock& y, const Indices& columns,
                      Runtime& runtime, const Model& model = {});

// As few rows R as have R'R = gram, for a Gram matrix of columns that had this many `rows`. One
// more row holds the rounding of the last column, so that it is never fitted better than is known.
MatrixXd rows_of_gram(const MatrixXd& gram, Index rows, Runtime& runtime);

// out = X(rows, columns) coefs, in the caller's units: predictions for some of the rows.
MatrixXd partial_product(const Matrix& matrix, const Indices& rows, const Indices& columns,
                         const ConstBlock& coefs, Runtime& runtime);

}  // namespace sparsepath
