// Least squares on a changing set S of columns: b = argmin |y - U_S b|, and r = y - U_S b.
//
// A Cholesky factor of U_S'U_S gives b. Alone it would lose twice the digits that the problem
// does, so a pivot that cancels comes from the explicitly projected column instead, and a
// delicate solution is refined against the true residual.
//
// A ridge gives each column of S one more row (see penalties.hpp). Those rows are never stored, and
// are no part of r: a column outside S has no entry in them, so its correlation is still u'r.
#pragma once

#include "sparsepath/linalg/cholesky.hpp"
#include "sparsepath/model/problem.hpp"

namespace sparsepath {

class LeastSquares {
 public:
  explicit LeastSquares(Problem& problem) : LeastSquares(problem, 0, problem.outputs()) {}
  // Fits only these columns of y.
  LeastSquares(Problem& problem, Index first_output, Index outputs)
      : problem_(&problem),
        first_output_(first_output),
        factor_(outputs),
        coefs_(16, outputs),
        small_(16, std::max<Index>(3, outputs)),
        residual_(problem.rows(), outputs),
        long_(problem.rows(), outputs + 1),
        hidden_(4 * std::sqrt(problem.rows())),
        ridged_(problem.squared() && problem.model().ridge > 0) {
    columns_.reserve(16);
  }

  const Indices& columns() const { return columns_; }
  Index size() const { return length(columns_); }
  const Cholesky& factor() const { return factor_; }

  // Adds a column, unless it depends on the others to within rounding.
  bool append(Index column) {
    const double pivot = measure(column, false);
    if (pivot <= (problem_->model().groups.empty() ? 0 : tolerance::kNearCopy)) return false;
    const Index k = size();
    const auto row = small_.col(0).head(k);
    factor_.append(row, pivot);
    for (Index v = 0; v < coefs_.cols(); ++v) {
      auto carried = factor_.carried().col(v);
      // What is left of the column in the span has these coordinates.
      const double known = small_.col(projected_ ? 1 : 0).head(k).dot(carried.head(k));
      carried[k] = (long_.col(0).dot(problem_->y().col(first_output_ + v)) - known) / pivot;
    }
    columns_.push_back(column);
    if (ridged_) ridge_.push_back(problem_->ridge_weight(column));
    smallest_pivot_ = std::min(smallest_pivot_, pivot);
    state_ = State::kFactored;
    return true;
  }

  // The column's distance from the span of S, or 0 if it depends on S. Until the next call,
  // remainder() is its part outside that span, without the rows of a ridge.
  double distance(Index column) { return measure(column, true); }
  auto remainder() const { return long_.col(0); }

  // Removing a negligible column leaves an exact fit exact.
  void remove(Index position, bool negligible = false) {
    factor_.remove(position);
    columns_.erase(columns_.begin() + position);
    if (ridged_) ridge_.erase(ridge_.begin() + position);
    shrunk(negligible);
  }
  void truncate(Index size) {
    factor_.truncate(size);
    columns_.resize(size);
    if (ridged_) ridge_.resize(size);
    shrunk(false);
  }

  // Refinement, which residual() may do, changes the coefficients by their rounding error.
  auto coefs() {
    if (state_ == State::kFactored) solve();
    if (delicate()) refresh();
    return coefs_.topRows(size());
  }
  const MatrixXd& residual() {
    refresh();
    return residual_;
  }
  double residual_norm() {
    refresh();
    return residual_norm_;
  }
  bool fresh() const { return state_ >= State::kFresh; }
  bool refined() const { return state_ == State::kRefined; }
  bool exact_fit() {
    refresh();
    return exact_;
  }

  // For when no correlation is above the floor: whether that is only because r is so small.
  bool vanished() { return exact_fit() || residual_norm_ <= hidden_ * rounding(); }

  // The error of the residual, and so of a correlation with it.
  double rounding() const {
    return problem_->rounding() * tolerance::size_of_terms(problem_->scale().norm, coef_norm_);
  }
  // Scores closer than this are tied. Unrefined, a small pivot leaves more of r inside the span.
  double tie_radius() const {
    if (state_ != State::kRefined) return rounding() / std::min(1.0, 2 * smallest_pivot_);
    const double share = 2 * problem_->rounding() + tolerance::kWidestScoreTie * smallest_pivot_;
    return std::min(rounding(), share * residual_norm_);
  }
  // A correlation below this is zero. A refined residual's error is orthogonal to S, so a column
  // close to that span feels little of it. Whether one above the floor helps() is then to be seen.
  double floor() const {
    const double arithmetic =
        state_ == State::kRefined ? problem_->rounding() * residual_norm_ : rounding();
    return 2 * arithmetic + problem_->original().matrix().traits().epsilon * residual_norm_;
  }

  // Whether adding this column would change the fit by more than rounding.
  bool helps(Index column) {
    refresh();
    return explained_by(column) > rounding();
  }
  // Whether the columns from this position on explain no more of y than rounding.
  bool idle_from(Index position) const {
    return factor_.carried().bottomRows(size() - position).norm() <= rounding();
  }

  // A change in the fit that may be no more than rounding.
  double noise_level() const { return exact_ ? data_noise_ + exact_rounding() : rounding(); }

  // A quick test that rules out negligible() for every column at once.
  bool all_clearly_needed() const {
    return size() == 0 ||
           (coefs_.cols() == 1 && !suspicious(coefs_.col(0).head(size()).cwiseAbs().minCoeff()));
  }

  // Whether leaving this column out would change the fit by no more than rounding. That change is
  // |b_i| times the column's distance from the others, which is 1 / |L^-1 e_i|.
  bool negligible(Index position) {
    const double size =
        coefs_.cols() == 1 ? std::abs(coefs_(position, 0)) : coefs_.row(position).norm();
    if (!suspicious(size)) return false;
    auto unit = small_.col(0).head(this->size());
    unit.setUnit(position);
    factor_.forward(unit);
    const double distance = 1 / unit.norm(), explained = size * distance;
    if (explained > noise_level()) return false;
    if (explained <= exact_rounding()) return true;
    // What earlier removals have added to the residual counts too.
    if (std::hypot(explained, residual_norm()) > noise_level()) return false;
    auto column = long_.col(0);
    auto without = long_.rightCols(coefs_.cols());
    problem_->read(columns_[position], column);
    without = residual_ + column * (coefs_.row(position) * distance);
    return !tolerance::stands_out(explained, column, without,
                                  problem_->spare_share(this->size() - 1), problem_->cols());
  }

  // Refines the solution even if it is not delicate.
  void polish() {
    refresh();
    if (state_ != State::kRefined) refine();
  }

  // Writes the model out, refitted without its negligible columns.
  void write(Point& point) {
    refresh();
    std::optional<LeastSquares> cleaned;
    LeastSquares* fit = this;
    for (Index position = all_clearly_needed() ? -1 : size() - 1; position >= 0; --position) {
      if (!fit->negligible(position)) continue;
      if (!cleaned) fit = &cleaned.emplace(*this);
      fit->remove(position, true);
      fit->coefs();
    }
    const double norm = fit->residual_norm();
    problem_->write(fit->columns_, fit->coefs(), norm, point);
  }

 private:
  enum class State : std::uint8_t { kFactored, kSolved, kFresh, kRefined };

  double exact_rounding() const { return rounding() * problem_->amplification(); }
  bool suspicious(double coef) const { return coef * smallest_pivot_ <= 16 * noise_level(); }
  bool delicate() const {
    return had_small_pivot_ || smallest_pivot_ < tolerance::kSmallPivot ||
           coef_norm_ > tolerance::kLargeCoefs * problem_->scale().norm;
  }

  // The column's distance from the span, or 0 if that is rounding. Leaves its row of the factor in
  // small_, and in long_ the column or, if projected_, its remainder.
  double measure(Index column, bool project) {
    const Index k = size();
    if (k >= problem_->rows() && !ridged_) return 0;
    grow(small_, k + 1, small_.cols());
    auto values = long_.col(0);
    auto row = small_.col(0).head(k), expansion = small_.col(1).head(k);
    problem_->read(column, values);
    problem_->correlate(columns_, values, row);
    factor_.forward(row);
    const double ridge = ridged_ ? problem_->ridge_weight(column) : 0;
    const double squared_pivot = ridge + values.squaredNorm() - row.squaredNorm();
    double spread = 0;  // the norm of its coefficients on S, which magnifies cancellation
    if (project || delicate() || squared_pivot < tolerance::kSmallPivot) {
      expansion = row;
      factor_.backward(expansion);
      spread = expansion.norm();
    }
    const double least = tolerance::kSmallestGramPivot;
    projected_ = project || squared_pivot < least * least * (1 + spread * spread);
    const double pivot = projected_ ? project_explicitly(ridge) : std::sqrt(squared_pivot);
    return problem_->independent(column, pivot, spread) ? pivot : 0;
  }

  // The correlations of S with what these coefficients leave of a vector, ridge rows included.
  void gradient(const ConstBlock& left, const ConstBlock& coefs, Block out) {
    problem_->correlate(columns_, left, out);
    for (Index k = 0; k < length(ridge_); ++k) out.row(k) -= ridge_[k] * coefs.row(k);
  }
  double penalty(const ConstBlock& coefs) const {
    double sum = 0;
    for (Index k = 0; k < length(ridge_); ++k) sum += ridge_[k] * coefs.row(k).squaredNorm();
    return sum;
  }

  // The norm of the part of r that this column would explain.
  double explained_by(Index column) {
    const double pivot = measure(column, false);
    if (ridged_) problem_->read(column, long_.col(0));
    return pivot > 0 ? long_.col(0).transpose().lazyProduct(residual_).norm() / pivot : 0;
  }

  // For a residual that the data's rounding could explain: whether its best column says otherwise.
  bool holds_signal() {
    MatrixXd correlations(problem_->cols(), residual_.cols());
    Design::Workspace space;
    problem_->design().correlate(residual_, correlations, space, problem_->runtime());
    if (problem_->model().positive) correlations = correlations.cwiseMax(0);
    Index best = 0;
    const auto allowed = problem_->score_scales().array() > 0;
    if (allowed.select(correlations.rowwise().squaredNorm(), 0).maxCoeff(&best) == 0) return false;
    const double explained = explained_by(best);
    problem_->read(best, long_.col(0));
    return tolerance::stands_out(explained, long_.col(0), residual_, problem_->spare_share(size()),
                                 problem_->cols());
  }

  double project_explicitly(double ridge) {
    const Index k = size();
    auto values = long_.col(0), fitted = long_.col(1);
    auto row = small_.col(0).head(k), step = small_.col(1).head(k);
    auto expansion = small_.col(2).head(k).setZero();
    for (int round = 0; round < 4; ++round) {
      expansion += step;
      problem_->combine(columns_, step, fitted);
      values -= fitted;
      problem_->project(values);
      gradient(values, expansion, step);
      factor_.forward(step);
      const double inside = step.norm();
      const double distance = std::sqrt(values.squaredNorm() + ridge + penalty(expansion));
      row += step;
      if (distance <= kEpsilon) return 0;
      if (inside <= (round == 3 ? tolerance::kSmallPivot : tolerance::kProjected) * distance)
        return distance;
      factor_.backward(step);
    }
    return 0;  // the factor is too ill-conditioned to tell the column from the span
  }

  void shrunk(bool still_exact) {
    had_small_pivot_ = had_small_pivot_ || smallest_pivot_ < tolerance::kSmallestGramPivot;
    smallest_pivot_ = 1;
    for (Index k = 0; k < size(); ++k)
      smallest_pivot_ = std::min(smallest_pivot_, factor_.pivot(k));
    exact_ = exact_ && still_exact;
    state_ = State::kFactored;
  }

  void solve() {
    grow(coefs_, size(), coefs_.cols());
    auto coefs = coefs_.topRows(size());
    coefs = factor_.carried();
    factor_.backward(coefs);
    coef_norm_ = size() > 0 ? coefs.norm() : 0;
    state_ = State::kSolved;
  }

  void refresh() {
    if (fresh()) return;
    if (state_ == State::kFactored) solve();
    problem_->combine(columns_, coefs_.topRows(size()), residual_);
    residual_ = problem_->y().middleCols(first_output_, coefs_.cols()) - residual_;
    residual_norm_ = residual_.norm();
    state_ = State::kFresh;
    const ResponseScale& scale = problem_->scale();
    if (delicate() || residual_norm_ < tolerance::kSmallResidual * scale.norm) refine();
    data_noise_ = problem_->data_noise(size(), coef_norm_);
    const double left =
        ridged_ ? std::hypot(residual_norm_, std::sqrt(penalty(coefs_))) : residual_norm_;
    exact_ = exact_ || left <= exact_rounding() ||
             (left <= exact_rounding() + data_noise_ && !holds_signal());
  }

  // Updating r instead of recomputing it makes it orthogonal to S to its own precision, not y's.
  void refine() {
    state_ = State::kRefined;
    auto step = small_.topLeftCorner(size(), coefs_.cols());
    auto fitted = long_.rightCols(coefs_.cols());
    double previous = kInfinity;
    for (int round = 0; round < 4 && size() > 0; ++round) {
      problem_->project(residual_);
      gradient(residual_, coefs_.topRows(size()), step);
      factor_.forward(step);
      const double inside = step.norm();
      if (!(inside < previous / 2)) break;
      factor_.carried() += step;
      factor_.backward(step);
      coefs_.topRows(size()) += step;
      problem_->combine(columns_, step, fitted);
      residual_ -= fitted;
      if (inside <= tolerance::kConverged * problem_->scale().norm) break;
      previous = inside;
    }
    residual_norm_ = residual_.norm();
  }

  Problem* problem_;
  Index first_output_;
  Cholesky factor_;
  Indices columns_;
  std::vector<double> ridge_;  // each column's weight, if ridged_
  MatrixXd coefs_, small_, residual_, long_;
  double hidden_;  // how far the norm of r can exceed its correlations
  bool ridged_;
  double residual_norm_ = 0, coef_norm_ = 0, smallest_pivot_ = 1, data_noise_ = 0;
  State state_ = State::kFactored;
  bool had_small_pivot_ = false;  // its rounding stays in the factor when it has gone
  bool exact_ = false, projected_ = false;
};

}  // namespace sparsepath
