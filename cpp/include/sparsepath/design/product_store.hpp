// A store that holds no column, for solves that use most of them: each request is a whole product.
#pragma once

#include "sparsepath/design/column_store.hpp"

namespace sparsepath {

class ProductStore final : public ColumnStore {
 public:
  ProductStore(const Design& design, Runtime& runtime)
      : design_(design), runtime_(runtime), all_(design.cols()) {}

  void read(Index column, Eigen::Ref<VectorXd> out) override { design_.read(0, column, out); }

  void correlate(const Indices& columns, const ConstBlock& vectors, Block out) override {
    for (Index v = 0; v < vectors.cols() && !columns.empty(); ++v) {
      design_.correlate(vectors.col(v), all_, space_, runtime_);
      for (Index k = 0; k < length(columns); ++k) out(k, v) = all_[columns[k]];
    }
  }

  void combine(const Indices& columns, const ConstBlock& coefs, Block out) override {
    if (columns.empty()) return static_cast<void>(out.setZero());
    for (Index v = 0; v < coefs.cols(); ++v) {
      all_.setZero();
      for (Index k = 0; k < length(columns); ++k) all_[columns[k]] = coefs(k, v);
      design_.multiply(all_, out.col(v), space_, runtime_);
    }
  }

 private:
  const Design& design_;
  Runtime& runtime_;
  VectorXd all_;
  Design::Workspace space_;
};

}  // namespace sparsepath
