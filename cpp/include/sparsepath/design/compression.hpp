// A tall problem as a square one with the same answer. With U'U = R'R and z = R^-T U'y,
//
//   |y - U b|^2 = |z - R b|^2 + |y's part outside the span of U|^2,
//
// so R with one more row, for that part, replaces U in every solver and frees its steps of n.
#pragma once

#include "sparsepath/design/dense_matrix.hpp"
#include "sparsepath/design/gram.hpp"
#include "sparsepath/linalg/cholesky.hpp"

namespace sparsepath {

class Compression {
 public:
  static bool applies(const Design& design) {
    const MatrixTraits& traits = design.matrix().traits();
    return traits.storage == Storage::kDense && traits.parts == 1 && design.cols() <= 8192 &&
           design.rows() >= std::max<Index>(256, 2 * design.cols());
  }

  // Null if U is too ill-conditioned for its Gram matrix to stand in for it.
  static std::unique_ptr<Compression> attempt(const Design& design, const VectorXd& gains,
                                              const std::function<void(Block)>& project,
                                              const ConstVector& y, Runtime& runtime) {
    auto result = std::make_unique<Compression>();
    return result->build(design, gains, project, y, runtime) ? std::move(result) : nullptr;
  }

  const Design& design() const { return *design_; }
  const VectorXd& response() const { return response_; }
  // How much the factorisation has magnified rounding.
  double amplification() const { return amplification_; }

 private:
  static constexpr double kSmallestSquaredPivot = 1e-6;

  bool build(const Design& design, const VectorXd& gains, const std::function<void(Block)>& project,
             const ConstVector& y, Runtime& runtime) {
    const Index p = design.cols();
    factor_.resize(round_up(p + 1, 8), p);
    fill_gram(design, project, writing(factor_), runtime);
    Cholesky cholesky(1, p);
    Indices basis;
    Design::Workspace space;
    VectorXd row(p), coefs(p), rest(design.rows());
    // |target - U(:, basis) L^-T coordinates|, from X itself.
    const auto distance = [&](const ConstVector& target, VectorXd coordinates) {
      cholesky.backward(coordinates);
      coefs.setZero();
      coefs(basis) = coordinates;
      design.multiply(coefs, rest, space, runtime);
      rest = target - rest;
      project(rest);
      return rest.norm();
    };
    VectorXd column(design.rows());
    Index dependent = 0;
    for (Index j = 0; j < p; ++j) {
      runtime.poll();
      const Index rank = length(basis);
      auto coordinates = row.head(rank);
      for (Index k = 0; k < rank; ++k) coordinates[k] = factor_(basis[k], j);
      const double squared_norm = factor_(j, j);
      factor_.col(j).setZero();
      if (gains[j] == 0) continue;
      cholesky.forward(coordinates);
      factor_.col(j).head(rank) = coordinates;
      const double squared_pivot = squared_norm - coordinates.squaredNorm();
      if (squared_pivot >= kSmallestSquaredPivot) {
        factor_(rank, j) = std::sqrt(squared_pivot);
        cholesky.append(coordinates, factor_(rank, j));
        basis.push_back(j);
        amplification_ = std::max(amplification_, 1 / factor_(rank, j));
        continue;
      }
      // A copy of a column, or the last of a set of dummies, costs no accuracy. Anything else does.
      design.read(0, j, column);
      const double noise = design.matrix().traits().epsilon * design.magnification(j) +
                           rounding_radius(design.rows()) * amplification_;
      if (++dependent > 16 + p / 8 || distance(column, coordinates) > 2 * noise) return false;
    }
    const Index rank = length(basis);
    design.correlate(y, row, space, runtime);
    VectorXd explained = row(basis);
    cholesky.forward(explained);
    const double outside = y.squaredNorm() - explained.squaredNorm();
    response_.resize(rank + 1);
    response_ << explained,
        outside > 1e-3 * y.squaredNorm() ? std::sqrt(outside) : distance(y, explained);
    matrix_ = std::make_unique<DenseMatrix<double>>(factor_.topRows(rank + 1));
    design_ = std::make_unique<Design>(*matrix_, DesignOptions{}, runtime,
                                       Moments{VectorXd::Zero(p), VectorXd::Ones(p)});
    return true;
  }

  MatrixXd factor_;
  VectorXd response_;
  std::unique_ptr<Matrix> matrix_;
  std::unique_ptr<Design> design_;
  double amplification_ = 1;
};

}  // namespace sparsepath
