// One LASSO point by accelerated proximal gradient steps, until the duality gap is small enough.
//
// A step is x <- shrink(v + pull(v) / L), from v = 2 x - x_before. The momentum is dropped whenever
// a step turns back. Residual and pull are linear in x, so those of v come free: a step costs two
// products, and knows its own gap. L follows the curvature that the steps meet, which on a sparse
// model is far below |A|^2.
//
// lambda starts where the model is empty, and falls as fast as the model follows: to its target,
// or until |r| is at its limit. For a limit of zero it stops early, and residuals are added back to
// y instead (the method of multipliers).
#pragma once

#include "sparsepath/solvers/lasso/objective.hpp"

namespace sparsepath {

class LassoIteration {
 public:
  LassoIteration(Problem& problem, const LassoGoal& goal, const LassoPlan& plan)
      : problem_(problem),
        goal_(goal),
        plan_(plan),
        whole_(problem),
        target_(problem.y()),
        interpolates_(goal.by_residual() && problem.model().ridge == 0 &&
                      goal.sigma <= goal.tol * problem.scale().norm / 100) {
    now_.x.setZero(problem.cols(), problem.outputs());
    now_.residual = target_;
    update_pull(now_);
    before_ = now_;
    if (goal.by_residual()) first_pull_ = now_.pull;
    lambda_ = lowest_lambda_ = std::max(goal.lambda, now_.dual.norm);
    resting_lambda_ = lambda_ / 300;
    const double squares = now_.pull.squaredNorm();
    if (squares > 0) curvature_ = std::min(1.0, squares / target_.squaredNorm());
  }

  // Goes on until the gap is met or cannot be, or until give_up(steps, x) holds.
  template <class GiveUp>
  LassoSolution run(const GiveUp& give_up) {
    problem_.runtime().work.routes.add(Route::kIteration);
    while (true) {
      const double gap = now_.gap;
      if (gap <= goal_.tol) return finish(now_, StopReason::kStalled);
      if (unreachable()) {
        now_.stretch = 1, now_.gap = kInfinity;
        return finish(now_, StopReason::kUnreachable);
      }
      note_progress();
      const Iterate& best = best_.gap < gap ? best_ : now_;
      if (steps_ >= goal_.steps) return finish(best, StopReason::kMaxSteps);
      if (steps_ > 2 * last_progress_ + plan_.patience || give_up(steps_, now_.x))
        return finish(best, StopReason::kStalled);
      if (settled_) add_residual_back();

      narrow();
      const double first_lambda = lambda_;
      const Index last = std::min(goal_.steps, steps_ + 1 + 8 * whole_.size() / objective().size());
      do {
        steer();
        step();
      } while (working_ && steps_ < last && !settled_ && lambda_ > first_lambda / 2 &&
               !(now_.gap < std::max(goal_.tol / 2, gap / 30)));
      widen();
    }
  }

 private:
  struct Iterate {
    MatrixXd x, residual, pull;
    PrimalSizes primal{};
    DualSizes dual{};
    double stretch = 1;  // x times this has a residual that is exactly at its limit
    double gap = kInfinity;
  };

  static constexpr double kFastestFall = 0.5, kFastestRise = 1.43;  // of lambda, in one step
  static constexpr double kCurvatureDecay = 0.98;  // so that L keeps probing for a longer step

  LassoObjective& objective() { return working_ ? *working_ : whole_; }
  // y - A x, without the residuals that were added back.
  auto true_residual(const Iterate& point) const {
    return point.residual - ((&point == &best_ ? best_target_ : target_) - problem_.y());
  }

  void step() {
    problem_.runtime().poll();
    LassoObjective& objective = this->objective();
    Iterate &ahead = before_, &next = spare_;
    if (ahead.pull.size() == 0 && !restart_)  // the columns have changed
      objective.pull(ahead.residual, ahead.x, ahead.pull = now_.pull);
    if (restart_) {
      ahead = now_;
    } else {
      ahead.x = 2 * now_.x - ahead.x;
      ahead.residual = 2 * now_.residual - ahead.residual;
      ahead.pull = 2 * now_.pull - ahead.pull;
    }
    next.residual.resizeLike(now_.residual);
    const double noise = 4 * problem_.design().correlation_radius() * problem_.scale().norm;
    double moved = 0;
    for (bool first = true;; first = false) {
      next.x = ahead.x + ahead.pull * (1 / curvature_);
      next.primal.penalty = objective.shrinkage().shrink(next.x, lambda_ / curvature_);
      objective.residual(target_, next.x, next.residual);
      moved = (next.x - ahead.x).squaredNorm();
      const double change = (next.residual - ahead.residual).norm();
      const double met = change * change + objective.ridge_squares(next.x - ahead.x);
      require(std::isfinite(met), "the iteration overflowed: rescale X or y");
      // A change that is mostly rounding says little about the curvature.
      if (met <= curvature_ * moved * 1.2) {
        if (first && change > noise)
          curvature_ = std::max(kCurvatureDecay * curvature_, met / moved);
        break;
      }
      if (moved == 0 || (change <= noise && curvature_ >= highest_curvature_)) break;
      curvature_ = std::min(1.1 * met / moved, change > noise ? kInfinity : highest_curvature_);
      highest_curvature_ = std::max(highest_curvature_, curvature_);
      problem_.runtime().poll();
    }
    restart_ = (ahead.x - next.x).cwiseProduct(next.x - now_.x).sum() > 0;
    update_pull(next);
    std::swap(before_, now_);
    std::swap(now_, spare_);
    settled_ = interpolates_ && lambda_ <= resting_lambda_ &&
               curvature_ * moved <= settling_ * now_.primal.squares;
    problem_.runtime().set_done(++steps_);
  }

  // The pull, and the gap that follows from it.
  void update_pull(Iterate& point) {
    LassoObjective& objective = this->objective();
    point.pull.resizeLike(point.x);
    objective.pull(point.residual, point.x, point.pull);
    point.primal.squares = true_residual(point).squaredNorm();
    point.primal.ridge_squares = objective.ridge_squares(point.x);
    point.dual = objective.dual_sizes(point.residual, point.x, point.pull);
    point.gap = goal_.by_residual() ? gap_at_limit(point)
                : goal_.lambda > 0  ? penalised_gap(point.primal, point.dual, goal_.lambda)
                                    : objective.unpenalised_gap(point.x, point.pull);
  }

  // Only a model within the limit has a gap. Near the solution, stretching x trades penalty for
  // residual at the best rate there is, so that is how the limit is met exactly.
  double gap_at_limit(Iterate& point) const {
    const PrimalSizes& primal = point.primal;
    const double y_norm = problem_.scale().norm, residual = std::sqrt(primal.squares);
    point.stretch = 1;
    if (primal.penalty == 0) return residual <= goal_.sigma * (1 + 4 * kEpsilon) ? 0 : kInfinity;
    if (interpolates_) {
      const double excess = goal_.sigma > 0 && residual > goal_.sigma ? goal_.tol : 0;
      return std::max(constrained_gap(primal, point.dual, goal_.sigma), excess + residual / y_norm);
    }
    const double limit = goal_.inner_limit(problem_.rounding() * y_norm);
    const auto fitted = problem_.y() - point.residual;
    const double slope = point.dual.overlap - primal.squares;
    const double excess = primal.squares - limit * limit;
    const double root = std::sqrt(slope * slope - fitted.squaredNorm() * excess);
    if (!(slope > 0 && std::abs(excess) < (slope + root) / 2)) return kInfinity;
    point.stretch = 1 + excess / (slope + root);
    const double gap = constrained_gap(stretched_sizes(point), point.dual, goal_.sigma);
    return gap > goal_.tol || working_ ? gap : stretched_gap(point);
  }

  static PrimalSizes stretched_sizes(const Iterate& point) {
    PrimalSizes primal = point.primal;
    primal.penalty *= point.stretch;
    primal.ridge_squares *= point.stretch * point.stretch;
    return primal;
  }

  // The last word goes to the stretched model's own residual, which anyone can recompute.
  double stretched_gap(const Iterate& point) const {
    const auto fitted = problem_.y() - point.residual;
    const double more = point.stretch - 1;
    const DualSizes dual =
        whole_.dual_sizes(point.residual - more * fitted, point.stretch * point.x,
                          point.pull - more * (first_pull_ - point.pull));
    return constrained_gap(stretched_sizes(point), dual, goal_.sigma);
  }

  void steer() {
    const double wanted = interpolates_         ? resting_lambda_
                          : goal_.by_residual() ? lambda_towards_limit()
                                                : goal_.lambda;
    const double followed =
        std::min(lambda_, std::max(kFastestFall * lambda_, 0.3 * now_.dual.norm));
    lambda_ = std::min(std::max(wanted, followed), kFastestRise * lambda_);
  }

  // A step moves log |r| by about `response` times any change in log lambda. That is small where
  // little of r lies in the model's span, and lambda must then move further. Later steps add to the
  // response, the more so if X is ill-conditioned, so each overshoot halves that allowance.
  double lambda_towards_limit() {
    const double shortfall = goal_.sigma / std::sqrt(now_.primal.squares);
    const double pulls = (now_.x.array() != 0).select(now_.pull.array().square(), 0).sum();
    const double response = std::max(pulls / curvature_ / now_.primal.squares, kEpsilon);
    if (within_limit_ != (shortfall > 1)) boldness_ /= 2;
    within_limit_ = shortfall > 1;
    return lambda_ * std::pow(shortfall, 0.3 * std::max(1.0, boldness_ / response));
  }

  // The residual of the penalised problem, over lambda, is the next multiplier. Where the last one
  // did little, the next gets a smaller lambda and a better solution.
  void add_residual_back() {
    const bool slow = now_.primal.squares > last_squares_ / 4;
    const double share = slow && ++slow_rounds_ <= 6 ? 0.3 : 1;
    if (slow) settling_ = std::max(settling_ / 10, 1e-10);
    last_squares_ = now_.primal.squares;
    resting_lambda_ = lambda_ *= share;
    const MatrixXd residual = true_residual(now_);
    target_ = problem_.y() + share * now_.residual;
    now_.residual = residual + share * now_.residual;
    update_pull(now_);
    before_ = now_;
    settled_ = false;
  }

  // Whether the residual is above its limit, and at right angles to every column.
  bool unreachable() {
    const double residual = std::sqrt(now_.primal.squares);
    const bool stretches = std::isfinite(now_.gap) && problem_.model().ridge == 0;
    if (!goal_.by_residual() || (stretches && !settled_)) return false;
    const double noise = problem_.design().correlation_radius() * problem_.scale().norm;
    if (residual <= goal_.sigma + 1e3 * noise && now_.primal.penalty > 0) return false;
    MatrixXd& pull = spare_.pull;
    if (settled_) whole_.pull(true_residual(now_), now_.x, pull = now_.pull);
    const double angle = tolerance::kRightAngle * residual + noise;
    return whole_.unpenalised_gap(now_.x, settled_ ? pull : now_.pull) <= angle;
  }

  // Progress is a gap or a lambda half as large as any before.
  void note_progress() {
    const bool closer = now_.gap < best_.gap / 2;
    const bool lower = lambda_ < lowest_lambda_ / 2 && !interpolates_;
    if (closer) best_ = now_, best_target_ = target_;
    if (lower) lowest_lambda_ = lambda_;
    if (closer || lower) last_progress_ = steps_;
  }

  // Turns to the units in the model and the best of the rest, if those are few.
  void narrow() {
    if (plan_.most_working_columns == 0 || steps_ < next_narrowing_) return;
    const Shrinkage& shrinkage = whole_.shrinkage();
    const Grouping& grouping = shrinkage.grouping();
    std::vector<std::pair<double, Index>> ranked;
    Index used = 0, columns = 0;
    for (Index unit = 0; unit < grouping.groups(); ++unit) {
      bool in_model = false;
      for (Index k = 0; k < grouping.size(unit); ++k) {
        const Index j = grouping.member(unit, k);
        in_model = in_model || !now_.x.row(j).isZero(0) || !before_.x.row(j).isZero(0);
      }
      const double score = in_model ? kInfinity : shrinkage.score(now_.pull, unit);
      if (score > lambda_ / 4) ranked.emplace_back(-score, unit);
      used += in_model ? 1 : 0;
    }
    Indices units(std::min(length(ranked), used + used / 2 + 16));
    std::nth_element(ranked.begin(), ranked.begin() + length(units), ranked.end());
    for (Index k = 0; k < length(units); ++k) columns += grouping.size(units[k] = ranked[k].second);
    if (columns > plan_.most_working_columns) next_narrowing_ = steps_ + 8;
    if (columns == 0 || columns > plan_.most_working_columns) return;
    std::sort(units.begin(), units.end());
    const Indices& kept = working_.emplace(whole_, units).columns();
    const auto outputs = Eigen::seqN(0, problem_.outputs());
    for (MatrixXd* part : {&now_.x, &now_.pull, &before_.x}) *part = (*part)(kept, outputs).eval();
    before_.pull.resize(0, 0);
    problem_.runtime().work.routes.add(Route::kScreening);
  }

  void widen() {
    if (!working_) return;
    for (MatrixXd* x : {&now_.x, &before_.x}) {
      MatrixXd all = MatrixXd::Zero(whole_.size(), x->cols());
      all(working_->columns(), Eigen::seqN(0, x->cols())) = *x;
      x->swap(all);
    }
    working_.reset();
    before_.pull.resize(0, 0);
    update_pull(now_);
  }

  LassoSolution finish(const Iterate& point, StopReason otherwise) {
    LassoSolution solution;
    const auto fitted = problem_.y() - true_residual(point);
    solution.residual = true_residual(point) - (point.stretch - 1) * fitted;
    solution.dual = interpolates_ ? point.residual : solution.residual;
    Indices columns;
    for (Index j = 0; j < whole_.size(); ++j) {
      if (!point.x.row(j).isZero(0)) columns.push_back(j);
    }
    const VectorXd scales = point.stretch * whole_.scales()(columns);
    const MatrixXd coefs = scales.asDiagonal() * point.x(columns, Eigen::seqN(0, point.x.cols()));
    problem_.write(columns, coefs, solution.residual.norm(), solution);
    solution.judge(goal_, point.stretch == 1 ? point.gap : stretched_gap(point), otherwise);
    return solution;
  }

  Problem& problem_;
  LassoGoal goal_;
  LassoPlan plan_;
  LassoObjective whole_;
  std::optional<LassoObjective> working_;
  MatrixXd first_pull_, best_target_;
  MatrixXd target_;    // y, and the residuals that were added back
  bool interpolates_;  // the residual's limit is zero, or as good as
  Iterate now_, before_, spare_, best_;
  double lambda_ = 0, curvature_ = 1, highest_curvature_ = 1;
  double lowest_lambda_ = 0;
  Index steps_ = 0, last_progress_ = 0, next_narrowing_ = 0;
  // Towards a positive limit.
  double boldness_ = 1;
  bool within_limit_ = false;
  // Towards a limit of zero. A step of this share of |r|, in squares, counts as settled.
  double resting_lambda_ = 0, last_squares_ = kInfinity, settling_ = 1e-3;
  Index slow_rounds_ = 0;
  bool restart_ = true;
  bool settled_ = false;  // the penalised problem is solved well enough to add its residual back
};

}  // namespace sparsepath
