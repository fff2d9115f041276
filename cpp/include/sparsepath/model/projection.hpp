// The directions that are in every model: the intercept and the included columns, A = Q R.
// Projecting them out of y and of each column leaves a problem without them, for any solver.
#pragma once

#include "sparsepath/design/design.hpp"

namespace sparsepath {

class Projection {
 public:
  // Centring has removed the intercept already, but only to the rounding of the means.
  Projection(const Design& design, Index most_columns)
      : constants_(design.centred() ? design.parts() : 0),
        size_(constants_),
        basis_(design.rows(), std::min(design.rows(), constants_ + most_columns)),
        upper_(basis_.cols() - constants_, basis_.cols() - constants_) {
    for (Index part = 0; part < constants_; ++part) {
      if (design.weighted()) {
        basis_.col(part) = design.root_weights() / std::sqrt(design.samples());
      } else {
        basis_.col(part).setConstant(1 / std::sqrt(design.samples()));
      }
      if (constants_ == 2) basis_.col(part)(Eigen::seqN(1 - part, design.rows() / 2, 2)).setZero();
    }
  }

  // Adds a column, unless it depends on the span so far. Gram-Schmidt, twice.
  void include(const Design& design, Index column) {
    VectorXd values(design.rows());
    design.read(0, column, values);
    VectorXd coordinates = VectorXd::Zero(size_);
    for (int round = 0; round < 2; ++round) {
      const VectorXd part = basis_.leftCols(size_).transpose() * values;
      values.noalias() -= basis_.leftCols(size_) * part;
      coordinates += part;
    }
    const double distance = values.norm();
    VectorXd expansion = coordinates.tail(length(columns_));
    solve(expansion);
    if (size_ == basis_.cols() ||
        !design.independence().holds(distance, design.magnification(column), expansion.norm()))
      return;
    upper_.col(length(columns_)).head(length(columns_) + 1) << coordinates.tail(length(columns_)),
        distance;
    basis_.col(size_++) = values / distance;
    columns_.push_back(column);
  }

  void apply(Block vectors) const {
    for (Index v = 0; v < vectors.cols(); ++v) {
      for (Index k = 0; k < size_; ++k) {
        vectors.col(v) -= basis_.col(k).dot(vectors.col(v)) * basis_.col(k);
      }
    }
  }

  Index size() const { return size_; }
  // The independent included columns, and their orthonormal basis.
  const Indices& columns() const { return columns_; }
  auto basis() const { return basis_.middleCols(constants_, length(columns_)); }

  // Turns coordinates in basis() into coefficients of columns().
  void solve(Block coordinates) const {
    const Index k = length(columns_);
    for (Index v = 0; v < coordinates.cols(); ++v) {
      upper_.topLeftCorner(k, k).triangularView<Eigen::Upper>().solveInPlace(coordinates.col(v));
    }
  }

 private:
  Index constants_, size_;
  MatrixXd basis_, upper_;
  Indices columns_;
};

}  // namespace sparsepath
