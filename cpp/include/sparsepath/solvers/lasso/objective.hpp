// One LASSO point in standard form, and the duality gap that certifies it. With r = y - A x,
//
//   minimise  |r|^2 / 2 + x'W x / 2 + lambda penalty(x),   or   penalty(x) with |r| <= sigma.
//
// A = U diag(scales) holds the columns, W the ridge, and shrinkage.hpp the penalty. The ridge is
// least squares on more rows, sqrt(W) x, so the bounds below need no case of their own for it.
#pragma once

#include "sparsepath/model/problem.hpp"
#include "sparsepath/model/shrinkage.hpp"

namespace sparsepath {

// What is asked for, in standard units.
struct LassoGoal {
  LassoGoal(const LassoOptions& options, const Design& design, const ResponseScale& scale)
      : tol(options.tol), steps(options.max_steps.value_or(kNever)) {
    options.check();
    if (options.alpha)
      lambda = *options.alpha / design.largest_scaled_norm() * design.samples() / scale.unit;
    if (options.max_residual_norm) sigma = *options.max_residual_norm / scale.unit;
    lambda = std::min(lambda, 1 / std::numeric_limits<double>::min());
  }

  bool by_residual() const { return sigma >= 0; }
  // Just inside the limit, so that a residual with this much rounding still meets it.
  double inner_limit(double rounding) const { return sigma - std::min(rounding, sigma / 2); }
  StopReason success() const {
    if (!by_residual()) return StopReason::kConverged;
    return sigma > 0 ? StopReason::kMaxResidualNorm : StopReason::kExactFit;
  }

  double lambda = 0, sigma = -1, tol;
  Index steps;
};

// What the gap needs to know of a model x, and of any vector w that stands in for its residual.
struct PrimalSizes {
  double penalty, squares, ridge_squares;  // penalty(x), |r|^2 and x'W x
};
struct DualSizes {
  double overlap, squares;  // y'w, and |w|^2 with the ridge's rows
  double norm;              // the dual norm of A'w - W x, less its rounding error
};

// The share of the objective that no model can save: a multiple s w with s norm <= lambda proves
// that the objective is at least s y'w - s^2 |w|^2 / 2.
inline double penalised_gap(const PrimalSizes& x, const DualSizes& w, double lambda) {
  const double value = (x.squares + x.ridge_squares) / 2 + lambda * x.penalty;
  double s = w.squares > 0 ? std::max(0.0, w.overlap / w.squares) : 0;
  if (s * w.norm > lambda) s = lambda / w.norm;
  return value > 0 ? std::max(0.0, 1 - s * (w.overlap - s * w.squares / 2) / value) : 0;
}

// The same for a residual limit, where the penalty is at least (y'w - sigma |w|) / norm.
inline double constrained_gap(const PrimalSizes& x, const DualSizes& w, double sigma) {
  if (x.penalty == 0) return 0;
  const double bound = w.overlap - std::sqrt((sigma * sigma + x.ridge_squares) * w.squares);
  return w.norm > 0 ? std::abs(1 - bound / w.norm / x.penalty) : kInfinity;
}

// The objective over all the columns, or over a working set of whole units.
class LassoObjective {
 public:
  // Each unit is scaled so that its longest column has norm 1, which helps the iteration. An
  // operator keeps its own scale: its norms may be bounds, and its rows are often orthonormal.
  explicit LassoObjective(Problem& problem)
      : problem_(problem),
        scales_(problem.score_scales()),
        ridge_(problem.model().ridge > 0 ? problem.cols() : 0),
        factors_(VectorXd::Ones(problem.cols())),
        shrinkage_(balance()) {}

  LassoObjective(const LassoObjective& whole, const Indices& units)
      : problem_(whole.problem_), shrinkage_(restrict(whole, units)) {}

  Index size() const { return scales_.size(); }
  const Indices& columns() const { return columns_; }  // empty for all
  const VectorXd& scales() const { return scales_; }
  const Shrinkage& shrinkage() const { return shrinkage_; }

  // out = y - A x
  void residual(const ConstBlock& y, const ConstBlock& x, Block out) {
    auto coefs = scratch_.matrix(size(), x.cols());
    coefs = scales_.asDiagonal() * x;
    if (columns_.empty()) {
      for (Index v = 0; v < x.cols(); ++v)
        problem_.design().multiply(coefs.col(v), out.col(v), space_, problem_.runtime());
      problem_.project(out);
    } else {
      problem_.combine(columns_, coefs, out);
    }
    out = y - out;
  }
  // out = A'w - W x
  void pull(const ConstBlock& w, const ConstBlock& x, Block out) {
    if (columns_.empty()) {
      problem_.design().correlate(w, out, space_, problem_.runtime());
    } else {
      problem_.correlate(columns_, w, out);
    }
    out = scales_.asDiagonal() * out;
    if (ridge_.size() > 0) out -= ridge_.asDiagonal() * x;
  }
  template <class Values>
  double ridge_squares(const Values& x) const {
    return ridge_.size() > 0 ? (ridge_.asDiagonal() * x.cwiseAbs2()).sum() : 0;
  }

  DualSizes dual_sizes(const ConstBlock& w, const ConstBlock& x, const ConstBlock& pull) const {
    const double squares = w.squaredNorm() + ridge_squares(x);
    const double rounding = problem_.rounding() * std::sqrt(squares);
    const double overlap = problem_.y().cwiseProduct(w).sum();
    if (ridge_.size() == 0) return {overlap, squares, shrinkage_.dual_norm(pull, rounding)};
    // A heavy ridge leaves a column of A far shorter than 1, and the error of its pull with it.
    const auto errors = (rounding * scales_).replicate(1, pull.cols());
    return {overlap, squares, shrinkage_.dual_norm(pull - pull.cwiseMin(errors).cwiseMax(-errors))};
  }

  // Without a penalty there is no multiple of w to take. What is left of the optimality conditions
  // stands in for the gap: no column pulls, and (with `positive`) the pull does no work along x.
  double unpenalised_gap(const ConstBlock& x, const ConstBlock& pull) {
    const double y_norm = problem_.scale().norm;
    if (y_norm == 0) return 0;
    const double work = std::abs(x.cwiseProduct(pull).sum()) / (y_norm * y_norm);
    const double lowest = problem_.model().positive ? 0 : -kInfinity;
    const auto sizes = pull.cwiseMax(lowest).cwiseAbs();
    if (own_scale()) return std::max(work, sizes.maxCoeff() / largest_first_pull());
    const auto inverse_norms = scales_.cwiseMax(std::numeric_limits<double>::min()).cwiseInverse();
    return std::max(work, (inverse_norms.asDiagonal() * sizes).maxCoeff() / y_norm);
  }

 private:
  bool own_scale() const { return Plan(problem_.original(), problem_.runtime()).keeps_own_scale(); }

  // What a pull is compared with, where the columns' norms may be only bounds.
  double largest_first_pull() {
    if (largest_first_pull_ > 0) return largest_first_pull_;
    const MatrixXd zero = MatrixXd::Zero(size(), problem_.outputs());
    MatrixXd first = zero;
    pull(problem_.y(), zero, first);
    return largest_first_pull_ = std::max(first.cwiseAbs().maxCoeff(), std::sqrt(kEpsilon));
  }

  Shrinkage balance() {
    Grouping grouping(problem_.model().groups, problem_.original().parts(), scales_);
    const bool as_given = own_scale();
    for (Index j = 0; j < ridge_.size(); ++j) ridge_[j] = problem_.ridge_weight(j);
    for (Index unit = 0; unit < grouping.groups(); ++unit) {
      double longest = 0;
      for (Index k = 0; k < grouping.size(unit); ++k) {
        const Index j = grouping.member(unit, k);
        const double norm = scales_[j] * (ridge_.size() > 0 ? std::sqrt(1 + ridge_[j]) : 1);
        longest = as_given ? 1 / problem_.penalty_factor(j) : std::max(longest, norm);
      }
      for (Index k = 0; longest > 0 && k < grouping.size(unit); ++k)
        factors_[grouping.member(unit, k)] = 1 / longest;
    }
    scales_.array() *= factors_.array();
    if (ridge_.size() > 0) ridge_.array() *= scales_.array().square();
    return {std::move(grouping), factors_, problem_.model().positive};
  }

  Shrinkage restrict(const LassoObjective& whole, const Indices& units) {
    const Grouping& grouping = whole.shrinkage_.grouping();
    Indices labels;
    for (Index k = 0; k < length(units); ++k) {
      grouping.append_members(units[k], columns_);
      if (!grouping.trivial()) labels.resize(columns_.size(), k);
    }
    scales_ = whole.scales_(columns_);
    if (whole.ridge_.size() > 0) ridge_ = whole.ridge_(columns_);
    return {Grouping(labels, 1, scales_), whole.factors_(columns_), problem_.model().positive};
  }

  Problem& problem_;
  Indices columns_;
  VectorXd scales_, ridge_, factors_;
  Shrinkage shrinkage_;
  double largest_first_pull_ = 0;
  Scratch scratch_;
  Design::Workspace space_;
};

// A route's answer.
struct LassoSolution : Fit {
  MatrixXd residual, dual;  // in standard form; `dual` is the w that gives the gap

  void judge(const LassoGoal& goal, double final_gap, StopReason otherwise) {
    gap = final_gap;
    stop_reason = gap <= goal.tol ? goal.success() : otherwise;
  }
};

}  // namespace sparsepath
