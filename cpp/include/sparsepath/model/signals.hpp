// Many signals, read a block at a time: as they are, or as their products with X.
#pragma once

#include "sparsepath/design/matrix.hpp"

namespace sparsepath {

struct Signals {
  Index rows = 0, count = 0;
  BlockReader values;  // one signal in each column
  BlockReader mask;    // optional: 0 where an entry is not observed
};

// The signals in the columns of a matrix, which must outlive them.
inline Signals signals_of(const MatrixXd& Y) {
  const auto read = [&Y](Index row, Index col, Block out) {
    out = Y.block(row, col, out.rows(), out.cols());
  };
  return {Y.rows(), Y.cols(), read, {}};
}
Signals signals_of(MatrixXd&&) = delete;

struct GramData {
  Index features = 0, signals = 0;
  BlockReader gram;                         // symmetric, p by p
  BlockReader correlations;                 // p by m
  const double* y_squared_norms = nullptr;  // optional, one for each signal
  bool normalize = true;
  double epsilon = kEpsilon;  // the precision that G and X'y were computed in
};

}  // namespace sparsepath
