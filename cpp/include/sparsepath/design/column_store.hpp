// Exact products with a few columns of U, named by their indices. One store serves one solve.
#pragma once

#include "sparsepath/design/design.hpp"

namespace sparsepath {

class ColumnStore {
 public:
  ColumnStore() = default;
  ColumnStore(const ColumnStore&) = delete;
  ColumnStore& operator=(const ColumnStore&) = delete;
  virtual ~ColumnStore() = default;

  virtual void read(Index column, Eigen::Ref<VectorXd> out) = 0;
  // out = U(:, columns)' vectors
  virtual void correlate(const Indices& columns, const ConstBlock& vectors, Block out) = 0;
  // out = U(:, columns) coefs
  virtual void combine(const Indices& columns, const ConstBlock& coefs, Block out) = 0;
};

// The store that suits the design's matrix.
std::unique_ptr<ColumnStore> make_column_store(const Design& design, Runtime& runtime);

}  // namespace sparsepath
