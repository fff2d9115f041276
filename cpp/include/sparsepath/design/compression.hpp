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
  // Null if U is too ill-conditioned for its Gram matrix to stand in for it, or if y is within
  // `data_noise` of its span but not in it: telling rounding from signal takes the rows themselves.
  static std::unique_ptr<Compression> attempt(const Design& design, const VectorXd& score_scales,
                                              const std::function<void(Block)>& project,
                                              const ConstVector& y, double data_noise,
                                              Runtime& runtime) {
    std::unique_ptr<Compression> result(new Compression(design, project, runtime));
    const bool accurate = result->factor(score_scales) && result->reduce(y, data_noise);
    return accurate ? std::move(result) : nullptr;
  }

  const Design& design() const { return *design_; }
  const VectorXd& response() const { return response_; }
  // How much the factorisation has magnified rounding.
  double amplification() const { return amplification_; }

 private:
  Compression(const Design& design, std::function<void(Block)> project, Runtime& runtime)
      : original_(design),
        project_(std::move(project)),
        runtime_(runtime),
        cholesky_(1, design.cols()),
        factor_(round_up(design.cols() + 1, 8), design.cols()),
        coefs_(design.cols()),
        rest_(design.rows()) {}

  bool factor(const VectorXd& score_scales) {
    const Index p = original_.cols();
    fill_gram(original_, project_, writing(factor_), runtime_);
    VectorXd row(p), column(original_.rows());
    Index dependent = 0;
    for (Index j = 0; j < p; ++j) {
      runtime_.poll();
      const Index rank = length(basis_);
      auto coordinates = row.head(rank);
      for (Index k = 0; k < rank; ++k) coordinates[k] = factor_(basis_[k], j);
      const double squared_norm = factor_(j, j);
      factor_.col(j).setZero();
      if (score_scales[j] == 0) continue;
      cholesky_.forward(coordinates);
      factor_.col(j).head(rank) = coordinates;
      const double pivot = std::sqrt(std::max(0.0, squared_norm - coordinates.squaredNorm()));
      if (pivot >= tolerance::kSmallestGramPivot) {
        factor_(rank, j) = pivot;
        cholesky_.append(coordinates, pivot);
        basis_.push_back(j);
        continue;
      }
      // A copy of a column, or the last of a set of dummies, costs no accuracy. Anything else does.
      original_.read(0, j, column);
      const double left = distance(column, coordinates);
      if (++dependent > 16 + p / 8 || original_.independence().holds(left, 1, coefs_.norm()))
        return false;
    }
    amplification_ = inverse_norm();
    return amplification_ * tolerance::kSmallestGramPivot <= 1;
  }

  // |R^-1|, by inverse iteration. Pivots alone can understate it by any factor.
  double inverse_norm() const {
    VectorXd probe = VectorXd::LinSpaced(length(basis_), 1, 1e3).array().square().cos();
    for (int round = 0; round < 3; ++round) {
      probe.normalize();
      cholesky_.forward(probe);
      cholesky_.backward(probe);
    }
    return std::max(1.0, std::sqrt(probe.norm()));
  }

  bool reduce(const ConstVector& y, double data_noise) {
    VectorXd explained = coordinates_of(y);
    const double norm = y.norm();
    double outside = std::sqrt(std::max(0.0, norm * norm - explained.squaredNorm()));
    if (std::min(outside / norm, 1 / amplification_) < std::sqrt(tolerance::kSmallestGramPivot)) {
      // Refined against X, z is R times the least-squares solution, whatever R's own rounding.
      distance(y, explained);
      explained += coordinates_of(rest_);
      outside = distance(y, explained);
    }
    if (outside > tolerance::of_sum(y.size()) * norm && outside <= data_noise) return false;
    const Index p = original_.cols();
    response_.resize(length(basis_) + 1);
    response_ << explained, outside;
    matrix_ = std::make_unique<DenseMatrix<double>>(factor_.topRows(response_.size()));
    design_ = std::make_unique<Design>(*matrix_, DesignOptions{}, runtime_,
                                       Moments{VectorXd::Zero(p), VectorXd::Ones(p)});
    return true;
  }

  // R^-T U'vector.
  VectorXd coordinates_of(const ConstVector& vector) {
    original_.correlate(vector, coefs_, space_, runtime_);
    VectorXd coordinates = coefs_(basis_);
    cholesky_.forward(coordinates);
    return coordinates;
  }

  // |target - U R^-1 coordinates|, from X itself. Leaves the coefficients and the difference.
  double distance(const ConstVector& target, VectorXd coordinates) {
    cholesky_.backward(coordinates);
    coefs_.setZero();
    coefs_(basis_) = coordinates;
    original_.multiply(coefs_, rest_, space_, runtime_);
    rest_ = target - rest_;
    project_(rest_);
    return rest_.norm();
  }

  const Design& original_;
  std::function<void(Block)> project_;
  Runtime& runtime_;
  Cholesky cholesky_;
  Indices basis_;  // the independent columns
  MatrixXd factor_;
  VectorXd response_, coefs_, rest_;
  Design::Workspace space_;
  std::unique_ptr<Matrix> matrix_;
  std::unique_ptr<Design> design_;
  double amplification_ = 1;
};

}  // namespace sparsepath
