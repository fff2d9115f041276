// One signal's LASSO point from the Gram matrix. A search in the precision T finds the support and
// its signs: by homotopy or, for non-negative least squares, by Lawson and Hanson's method. Nothing
// of that search is trusted. The coefficients are refined in double against the columns, and stand
// only if every optimality condition then holds to rounding. Otherwise the signal is declined.
#pragma once

#include "sparsepath/solvers/gram/column_judge.hpp"
#include "sparsepath/solvers/lasso/gram_active_set.hpp"
#include "sparsepath/solvers/lasso/objective.hpp"

namespace sparsepath {

// A model's penalties on the unit columns, for one real signal without groups.
struct ColumnPenalties {
  ColumnPenalties(const Design& design, const Model& model)
      : factors(design.score_scales().cwiseInverse()), ridge(model.ridge > 0 ? design.cols() : 0) {
    const VectorXd given = column_factors(model, design.cols());
    if (given.size() > 0) factors.array() *= given.array();
    for (const Indices* named : {&model.include, &model.exclude}) {
      for (const Index j : *named)
        require(0 <= j && j < design.cols(), "include and exclude must name columns");
    }
    for (const Index j : model.exclude) factors[j] = kInfinity;
    for (const Index j : model.include) {
      if (std::isfinite(std::exchange(factors[j], kInfinity))) included.push_back(j);
    }
    for (Index j = 0; j < ridge.size(); ++j)
      ridge[j] = std::isfinite(factors[j]) ? ridge_weight(design, model.ridge, j) : 0;
  }

  VectorXd factors, ridge;  // a factor is infinite if the column is not there to be chosen
  Indices included;
};

template <class T>
class GramLasso {
 public:
  GramLasso(const Design& design, const Model& model, const ColumnPenalties& penalties,
            const PaddedGram<T>& gram)
      : design_(design),
        model_(model),
        penalties_(penalties),
        set_(gram, penalties.factors, penalties.ridge, model.positive),
        residual_(design.rows()),
        direction_(design.rows()),
        rounding_(tolerance::of_sum(design.rows())),
        search_rounding_(tolerance::of_sum(design.rows(), std::numeric_limits<T>::epsilon())) {}

  // `correlations` is U'y. Returns false to decline.
  bool solve(const Observation& seen, const T* correlations, const LassoGoal& goal,
             Runtime& runtime, Fit& fit) {
    seen_ = &seen;
    runtime_ = &runtime;
    Knot entry = set_.start(correlations);
    for (const Index column : penalties_.included) {
      if (!set_.add(column, 0)) return false;
      entry = set_.entry_after_step();
    }
    // A path that is still going by then is going round in rounding.
    steps_left_ = std::min(goal.steps, 64 + 16 * design_.cols());
    const bool least_squares = model_.positive && goal.lambda == 0 && !goal.by_residual();
    if (!(least_squares ? descend(entry) : follow(entry, goal))) return false;
    if (!(goal.by_residual() ? verify_limit(goal, fit) : verify_penalty(goal, fit))) return false;
    return write(fit);
  }

 private:
  using Knot = typename GramActiveSet<T>::Knot;

  double y_norm() const { return seen_->scale.norm; }
  double factor(Index position) const { return penalties_.factors[set_.columns()[position]]; }
  double ridge(Index position) const {
    return penalties_.ridge.size() > 0 ? penalties_.ridge[set_.columns()[position]] : 0;
  }
  Index first_chosen() const { return length(penalties_.included); }  // they never change places
  bool may_step() {
    if (steps_left_ % 256 == 255) runtime_->poll();
    return steps_left_-- > 0;
  }
  // |r|^2 of the fit at lambda = 0, or 0 if the search cannot tell it from that.
  double squares_left() const {
    const double squares = y_norm() * y_norm() - set_.explained();
    return squares > search_rounding_ * y_norm() * y_norm() ? squares : 0;
  }

  // ---- The search

  bool follow(Knot entry, const LassoGoal& goal) {
    const double lowest = std::max(goal.lambda, search_rounding_ * entry.lambda);
    for (Knot exit{0, 0};; exit = set_.next_exit()) {
      const double lambda = std::max(entry.lambda, exit.lambda);
      if (!(lambda > lowest) || (goal.by_residual() && within(goal.sigma, lambda))) return true;
      if (!may_step()) return false;
      bool stepped = true;
      if (exit.lambda >= entry.lambda) {
        set_.remove(exit.which);
      } else {
        const auto bound = static_cast<T>(penalties_.factors[entry.which]);
        stepped = set_.add(entry.which, std::copysign(bound, set_.end()[entry.which]));
      }
      entry = set_.entry_after_step(stepped);
    }
  }

  bool within(double sigma, double lambda) const {
    double squares = squares_left() + lambda * lambda * set_.curvature();
    for (Index i = 0; penalties_.ridge.size() > 0 && i < set_.size(); ++i)
      squares -= ridge(i) * std::pow(set_.fit()[i] - lambda * set_.rate()[i], 2);
    return squares <= sigma * sigma;
  }

  // Add the column that pulls most, and walk towards the new fit, dropping each that reaches zero.
  bool descend(Knot entry) {
    const double data_noise = seen_->scale.noise(model_.response_epsilon, 0, y_norm());
    std::vector<double>& feasible = coefs_;
    while (entry.lambda > 0) {
      const double pull = set_.end()[entry.which];
      if (pull <= search_rounding_ * y_norm()) break;
      if (pull <= data_noise && squares_left() <= data_noise * data_noise) break;
      if (!may_step()) return false;
      feasible.assign(set_.fit(), set_.fit() + set_.size());
      feasible.push_back(0);
      for (bool walking = set_.add(entry.which, 0); walking;) {
        const T* fit = set_.fit();
        Index blocking = -1;
        double share = kInfinity;
        for (Index i = first_chosen(); i < set_.size(); ++i) {
          if (fit[i] >= 0 || feasible[i] >= share * (feasible[i] - fit[i])) continue;
          share = feasible[i] / (feasible[i] - fit[i]);
          blocking = i;
        }
        walking = blocking >= 0;
        if (!walking) break;
        for (Index i = 0; i < set_.size(); ++i) feasible[i] += share * (fit[i] - feasible[i]);
        feasible[blocking] = feasible[set_.size() - 1];
        set_.remove(blocking);
      }
      entry = set_.entry_after_fit();
    }
    return true;
  }

  // ---- The proof

  double bound(Index position) const {
    return position < first_chosen() ? 0 : std::copysign(factor(position), set_.bound()[position]);
  }
  // The error of a correlation with y - U_S x, in arithmetic of this relative error.
  double error_of(double rounding, const std::vector<double>& x, bool with_y) const {
    return rounding * ((with_y ? y_norm() : 0) +
                       Eigen::Map<const VectorXd>(x.data(), length(x)).template lpNorm<1>());
  }

  // Solves U_S'left - W x = lambda bound for x, where left = y - U_S x, or -U_S x without y.
  bool refine(bool with_y, double lambda, std::vector<double>& x, VectorXd& left) {
    const Index k = set_.size(), n = design_.rows();
    const auto line = [n, all = seen_->columns, columns = set_.columns()](Index i) {
      return PlainLine<double>{all + columns[i] * n};
    };
    x.resize(k);
    for (Index i = 0; i < k; ++i) x[i] = (with_y ? set_.fit()[i] : 0) - lambda * set_.rate()[i];
    auto pull = scratch_.vector(k);
    const double enough = error_of(rounding_, x, with_y);
    for (double before = kInfinity;;) {
      combinations(line, k, n, Panel<const double>{x.data(), k}, 1, writing(left));
      if (with_y) left = Eigen::Map<const VectorXd>(seen_->y, n) - left;
      if (!with_y) left = -left;
      dots(line, k, n, reading(left), 1, writing(pull));
      excess_ = 0;
      for (Index i = 0; i < k; ++i) {
        pull[i] -= ridge(i) * x[i] + lambda * bound(i);
        excess_ = std::max(excess_, std::abs(pull[i]));
      }
      // Where S is ill-conditioned, a pull that is only rounding can hide a long way still to go.
      const double moved = set_.correct(pull.data(), x.data());
      if (excess_ <= enough && moved <= std::max(4 * enough, tolerance::kProjected * left.norm()))
        return true;
      if (!(moved < std::exchange(before, moved) / 4)) return false;
    }
  }

  // Whether no column outside S has a correlation with `left` above lambda times its factor. The
  // Gram matrix clears all but those near that bound.
  bool others_rest(bool with_y, double lambda, const std::vector<double>& x, const VectorXd& left) {
    const Index n = design_.rows();
    set_.correlate(x.data(), with_y);
    T* estimates = set_.end();
    const double doubt = error_of(search_rounding_, x, with_y);
    for (Index i = 0; i < set_.size(); ++i) estimates[set_.columns()[i]] = 0;
    const auto overshoot = [=, factors = penalties_.factors.data(), one_sided = model_.positive](
                               Index j, auto pack) {
      using V = decltype(pack);
      return scan::magnitude(simd::load<V>(estimates + j), one_sided) -
             lambda * simd::load<V>(factors + j);
    };
    scan::collect(design_.cols(), -doubt, overshoot, suspects_);
    const double allowed = 2 * error_of(rounding_, x, with_y);
    for (const Index j : suspects_) {
      if (std::find(set_.columns(), set_.columns() + set_.size(), j) !=
          set_.columns() + set_.size())
        continue;
      const double pull = left.dot(Eigen::Map<const VectorXd>(seen_->columns + j * n, n));
      const double size = model_.positive ? pull : std::abs(pull);
      excess_ = std::max(excess_, size - lambda * penalties_.factors[j]);
      // Unpenalised, a column near the span can explain much with a pull that is only rounding.
      if (lambda == 0 && size > -allowed && set_.squared_distance(j) < tolerance::kSmallPivot)
        return false;
    }
    return excess_ <= allowed;
  }

  bool signs_hold() const {
    for (Index i = first_chosen(); i < set_.size(); ++i) {
      if (!(coefs_[i] * bound(i) > 0)) return false;
    }
    return true;
  }

  double noise() const {
    const double size = error_of(1, coefs_, false);
    return rounding_ * (y_norm() + size) +
           seen_->scale.noise(model_.response_epsilon, set_.size(), size);
  }
  bool exact_fit() const { return penalties_.ridge.size() == 0 && residual_.norm() <= noise(); }

  // Refits an exact fit without the columns that explain no more than rounding.
  bool prune() {
    const double negligible = noise();
    const Index size = set_.size();
    for (Index i = size - 1; i >= first_chosen(); --i) {
      if (std::abs(coefs_[i]) * set_.distance(i) > negligible) continue;
      coefs_[i] = coefs_[set_.size() - 1];
      set_.remove(i);
    }
    return set_.size() == size || (refine(true, 0, coefs_, residual_) && exact_fit());
  }

  PrimalSizes primal_sizes() const {
    PrimalSizes sizes{0, residual_.squaredNorm(), 0};
    for (Index i = 0; i < set_.size(); ++i) {
      sizes.penalty += coefs_[i] * bound(i);
      sizes.ridge_squares += ridge(i) * coefs_[i] * coefs_[i];
    }
    return sizes;
  }
  DualSizes dual_sizes(const VectorXd& w, double ridge_squares, double lambda) const {
    return {w.dot(Eigen::Map<const VectorXd>(seen_->y, w.size())), w.squaredNorm() + ridge_squares,
            lambda + excess_ / smallest_factor_};
  }

  bool verify_penalty(const LassoGoal& goal, Fit& fit) {
    if (!refine(true, goal.lambda, coefs_, residual_)) return false;
    const bool exact = goal.lambda == 0 && exact_fit();
    if (!(exact ? prune() : others_rest(true, goal.lambda, coefs_, residual_))) return false;
    const PrimalSizes x = primal_sizes();
    fit.gap =
        goal.lambda > 0
            ? penalised_gap(x, dual_sizes(residual_, x.ridge_squares, goal.lambda), goal.lambda)
            : excess_ / std::max(y_norm(), kEpsilon);
    fit.stop_reason = goal.success();
    return signs_hold() && fit.gap <= goal.tol;
  }

  // The residual is that of the fit at lambda = 0, plus lambda times a direction.
  bool verify_limit(const LassoGoal& goal, Fit& fit) {
    if (!refine(true, 0, coefs_, residual_)) return false;
    const double limit = goal.inner_limit(rounding_ * y_norm());
    const double room = limit * limit - residual_.squaredNorm();
    fit.stop_reason = goal.success();
    fit.gap = 0;
    if (set_.size() == first_chosen() && room >= 0) return true;
    if (room <= 0 && !exact_fit()) {
      fit.stop_reason = StopReason::kUnreachable;
      fit.gap = kInfinity;
      return residual_.norm() > goal.sigma && others_rest(true, 0, coefs_, residual_) &&
             signs_hold();
    }
    const double fit_excess = excess_;
    if (!refine(false, 1, rates_, direction_)) return false;
    if (goal.sigma == 0) {
      if (!others_rest(false, 1, rates_, direction_)) return false;
      const DualSizes dual = dual_sizes(direction_, 0, 1);
      if (!prune()) return false;
      fit.gap = constrained_gap(primal_sizes(), dual, 0);
    } else {
      const double overlap = residual_.dot(direction_), squares = direction_.squaredNorm();
      const double lambda = (std::sqrt(overlap * overlap + squares * room) - overlap) / squares;
      if (!(lambda > 0)) return false;
      for (Index i = 0; i < set_.size(); ++i) coefs_[i] += lambda * rates_[i];
      residual_ += lambda * direction_;
      excess_ = fit_excess + lambda * excess_;
      if (!others_rest(true, lambda, coefs_, residual_)) return false;
      const PrimalSizes x = primal_sizes();
      fit.gap = constrained_gap(x, dual_sizes(residual_, x.ridge_squares, lambda), goal.sigma);
    }
    return signs_hold() && fit.gap <= goal.tol;
  }

  // Declines a column that the direct solver would take for a sum of the others.
  bool write(Fit& fit) const {
    const Index k = set_.size();
    const bool coarse = design_.centred() || design_.matrix().traits().epsilon > kEpsilon;
    fit.support.assign(set_.columns(), set_.columns() + k);
    fit.selected = fit.support;
    fit.coef.resize(k);
    fit.intercept.assign(1, seen_->mean);
    fit.residual_norm = residual_.norm() * seen_->scale.unit;
    for (Index i = 0; i < k; ++i) {
      const Index j = fit.support[i];
      if (coarse && !design_.independence().holds(set_.distance(i), design_.magnification(j), 4))
        return false;
      if (coefs_[i] == 0) return false;
      fit.coef[i] = coefs_[i] * (seen_->scale.unit * design_.inverse_norms()[j]);
      fit.intercept[0] -= fit.coef[i] * design_.mean(j);
    }
    return true;
  }

  const Design& design_;
  const Model& model_;
  const ColumnPenalties& penalties_;
  GramActiveSet<T> set_;
  const Observation* seen_ = nullptr;
  Runtime* runtime_ = nullptr;
  std::vector<double> coefs_, rates_;
  VectorXd residual_, direction_;
  double rounding_, search_rounding_, smallest_factor_ = penalties_.factors.minCoeff();
  double excess_ = 0;  // the largest violation that the proof has found so far
  Index steps_left_ = 0;
  Indices suspects_;
  Scratch scratch_;
};

}  // namespace sparsepath
