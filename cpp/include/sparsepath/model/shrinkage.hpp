// The penalty sum_g f_g |x_g| and its soft threshold. x has a row for each column of X and a column
// for each output. A group g is a column, a complex column or a group, with all its outputs, and
// |x_g| is the 2-norm of those entries. With `positive`, x >= 0 is required as well.
#pragma once

#include "sparsepath/design/grouping.hpp"

namespace sparsepath {

class Shrinkage {
 public:
  // `factors` has a positive entry for each column, the same throughout a group.
  Shrinkage(Grouping grouping, const VectorXd& factors, bool positive)
      : grouping_(std::move(grouping)),
        factors_(grouping_.groups()),
        lowest_(positive ? 0 : -kInfinity) {
    for (Index group = 0; group < factors_.size(); ++group)
      factors_[group] = grouping_.size(group) > 0 ? factors[grouping_.member(group, 0)] : 1;
    inverse_factors_ = factors_.cwiseInverse();
  }

  const Grouping& grouping() const { return grouping_; }

  // Replaces z by the x that minimises |x - z|^2 / 2 + threshold penalty(x), and returns
  // penalty(x). Rows that belong to no group are left alone.
  double shrink(Block z, double threshold) const {
    if (entrywise(z)) {
      auto values = z.col(0).array();
      values =
          (values - values.min(threshold * factors_.array()).max(-threshold * factors_.array()))
              .max(lowest_);
      return penalty(z);
    }
    double sum = 0;
    for (Index group = 0; group < factors_.size(); ++group) {
      const double before = size(z, group);
      const double after = std::max(0.0, before - threshold * factors_[group]);
      const double share = after / std::max(before, std::numeric_limits<double>::min());
      for_entries(z, group, [&](double& entry) { entry = std::max(entry, lowest_) * share; });
      sum += factors_[group] * after;
    }
    return sum;
  }

  double penalty(const ConstBlock& x) const {
    if (entrywise(x)) return x.col(0).cwiseAbs().dot(factors_);
    double sum = 0;
    for (Index group = 0; group < factors_.size(); ++group) sum += factors_[group] * size(x, group);
    return sum;
  }

  // The least threshold that shrinks this group of z to zero, once `error` is taken off its size.
  double score(const ConstBlock& z, Index group, double error = 0) const {
    return (size(z, group) - error) * inverse_factors_[group];
  }
  // The largest score, which is the norm dual to the penalty.
  double dual_norm(const ConstBlock& z, double error = 0) const {
    if (entrywise(z)) {
      const auto sizes = z.col(0).array().max(lowest_).abs();
      return std::max(0.0, ((sizes - error) * inverse_factors_.array()).maxCoeff());
    }
    double largest = 0;
    for (Index group = 0; group < factors_.size(); ++group)
      largest = std::max(largest, score(z, group, error));
    return largest;
  }

 private:
  template <class Values>
  bool entrywise(const Values& values) const {
    return grouping_.trivial() && values.cols() == 1;
  }
  template <class Values, class Visit>
  void for_entries(Values& values, Index group, const Visit& visit) const {
    for (Index k = 0, count = grouping_.size(group); k < count; ++k) {
      const Index row = grouping_.member(group, k);
      for (Index v = 0; v < values.cols(); ++v) visit(values(row, v));
    }
  }
  template <class Values>
  double size(const Values& values, Index group) const {
    double squares = 0;
    for_entries(values, group, [&](double entry) {
      const double allowed = std::max(entry, lowest_);
      squares += allowed * allowed;
    });
    return std::sqrt(squares);
  }

  Grouping grouping_;
  VectorXd factors_, inverse_factors_;  // for each group
  double lowest_;
};

}  // namespace sparsepath
