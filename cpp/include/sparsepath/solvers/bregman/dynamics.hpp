// How the gradient g on the watched columns follows from x, for each loss.
#pragma once

#include "sparsepath/model/newton_fit.hpp"
#include "sparsepath/solvers/bregman/state.hpp"

namespace sparsepath {

class Dynamics {
 public:
  Dynamics(Problem& problem, BregmanState& state, const Indices& columns)
      : problem_(problem), state_(state), columns_(columns) {}
  Dynamics(const Dynamics&) = delete;
  Dynamics& operator=(const Dynamics&) = delete;
  virtual ~Dynamics() = default;

  // The watched rows have changed: first these old ones, then newcomers. The state's g is fresh.
  virtual void rewatch(const Indices& stayed) = 0;
  // Renews g after x has moved over `step`. Returns false if the loss rose.
  virtual bool renew(double step, bool support_changed) = 0;
  // [w r] at this time.
  virtual void line(double time, MatrixXd& out) = 0;
  // |r - r0|, where r0 is the residual at the last rewatch.
  virtual double distance_from_anchor() = 0;
  // May skip the work of an accurate answer if that would be above `of_interest`.
  virtual double residual_norm(double of_interest) = 0;
  // The model now, or its mean over the time so far.
  virtual void write(Point& point, std::optional<double> mean_over) = 0;

 protected:
  // The coefficients of U for these rows of x or of its integral; chosen_ gets their columns.
  Eigen::Map<MatrixXd> unit_coefs(const Indices& rows, const Elastic& values, double factor = 1) {
    chosen_.clear();
    auto coefs = coefs_.matrix(length(rows), values.cols());
    for (const Index row : rows) {
      const double gain = problem_.gains()[columns_[row]];
      coefs.row(length(chosen_)) = factor * gain * values.row(row);
      chosen_.push_back(columns_[row]);
    }
    return coefs;
  }
  Eigen::Map<MatrixXd> model_coefs(std::optional<double> mean_over) {
    if (!mean_over) return unit_coefs(state_.active, state_.x);
    used_.clear();
    for (Index row = 0; row < state_.rows(); ++row) {
      if (!state_.integral.row(row).isZero(0)) used_.push_back(row);
    }
    return unit_coefs(used_, state_.integral, 1 / *mean_over);
  }

  Problem& problem_;
  BregmanState& state_;
  const Indices& columns_;  // of the state's rows
  Indices chosen_, used_;
  Scratch coefs_;
};

// Squared loss: g = c - G x on the Gram block between the watched and the ever active columns,
// which makes an iteration free of n.
class GramDynamics final : public Dynamics {
 public:
  static constexpr Index kMostEverActive = 16384;
  using Dynamics::Dynamics;

  const Indices& slot_rows() const { return slot_rows_; }  // the ever active rows, as they came
  Index slot_of(Index row) const { return slots_[row]; }
  Eigen::Map<const VectorXd> targets() const { return {targets_.data(), length(targets_)}; }
  const double* gram_column(Index row) const { return &gram_(0, slots_[row]); }

  void rewatch(const Indices& stayed) override {
    const Index kept = length(stayed), rows = state_.rows();
    grow(gram_, round_up(rows, 8), length(slot_rows_));
    if (gram_.rows() % 8 != 0) gram_.conservativeResize(round_up(gram_.rows(), 8), Eigen::NoChange);
    for (Index slot = 0; slot < length(slot_rows_); ++slot) {
      for (Index row = 0; row < kept; ++row) gram_(row, slot) = gram_(stayed[row], slot);
    }
    for (Index row = 0; row < kept; ++row) {
      slots_[row] = slots_[stayed[row]];
      targets_[row] = targets_[stayed[row]];
      if (slots_[row] >= 0) slot_rows_[slots_[row]] = row;
    }
    slots_.resize(kept);
    slots_.resize(rows, -1);
    targets_.resize(rows);
    chosen_.assign(columns_.begin() + kept, columns_.end());
    problem_.correlate(chosen_, problem_.y(),
                       Eigen::Map<VectorXd>(targets_.data() + kept, rows - kept));
    for (Index row = kept; row < rows; ++row) targets_[row] *= problem_.gains()[columns_[row]];
    if (rows > kept) fill_gram(kept, 0);
    renew(0, true);
    anchor_x_ = state_.x;
    anchor_g_ = state_.g;
  }

  // Gives each row of every block that has an active row its column of the Gram block.
  void admit_active() {
    const Index known = length(slot_rows_);
    const Indices& starts = state_.block_starts;
    for (const Index row : state_.active) {
      if (slots_[row] >= 0) continue;
      const auto next = std::upper_bound(starts.begin(), starts.end(), row);
      for (Index k = starts.empty() ? row : next[-1]; k < (starts.empty() ? row + 1 : *next); ++k) {
        slots_[k] = length(slot_rows_);
        slot_rows_.push_back(k);
      }
    }
    require(length(slot_rows_) <= kMostEverActive,
            "more than 16384 columns have been active: raise kappa, or stop the path earlier");
    grow(gram_, gram_.rows(), length(slot_rows_));
    fill_gram(0, known);
  }

  bool renew(double step, bool support_changed) override {
    if (support_changed) admit_active();
    const Indices& active = state_.active;
    auto weights = weights_.vector(length(active));
    lines_.resize(active.size());
    for (Index k = 0; k < weights.size(); ++k) {
      weights[k] = -state_.x(active[k], 0);
      lines_[k] = gram_column(active[k]);
    }
    previous_g_.swap(state_.g);
    state_.g = targets();
    combinations([&](Index l) { return PlainLine<double>{lines_[l]}; }, weights.size(),
                 state_.rows(), reading(weights), 1, writing(state_.g), Write::kAdd);
    // |r|^2 falls by (x - x_before)'(g + g_before), with no cancellation against |y|^2.
    const bool stable =
        step == 0 || (state_.x - previous_x_).col(0).dot((state_.g + previous_g_).col(0)) >=
                         -1e-13 * std::pow(problem_.scale().norm, 2);
    previous_x_ = state_.x;
    return stable;
  }

  void line(double time, MatrixXd& out) override {
    const auto integral = unit_coefs(slot_rows_, state_.integral);
    problem_.combine(chosen_, integral, out.col(0));
    out.col(0) = time * problem_.y() - out.col(0);
    residual(out.col(1));
  }

  double distance_from_anchor() override {
    const double squared = (state_.x - anchor_x_).col(0).dot((anchor_g_ - state_.g).col(0));
    return std::sqrt(std::max(0.0, squared));
  }

  double residual_norm(double of_interest) override {
    const double total = problem_.y().squaredNorm();
    const double squared = total - state_.x.col(0).dot(targets() + state_.g.col(0));
    if (squared > std::min(1e-5 * total, of_interest * of_interest + 1e-12 * total)) {
      return std::sqrt(squared);
    }
    auto values = vectors_.vector(problem_.rows());
    residual(values);
    return values.norm();
  }

  void write(Point& point, std::optional<double> mean_over) override {
    const double norm = mean_over ? 0 : residual_norm(kInfinity);
    const auto coefs = model_coefs(mean_over);
    problem_.write(chosen_, coefs, norm, point);
  }

 private:
  void residual(Block out) {
    const auto coefs = unit_coefs(state_.active, state_.x);
    problem_.combine(chosen_, coefs, out);
    out = problem_.y() - out;
  }

  // The Gram entries from this row and this slot on.
  void fill_gram(Index first_row, Index first_slot) {
    if (first_slot == length(slot_rows_)) return;
    make_room(chosen_, columns_.size());
    chosen_.assign(columns_.begin() + first_row, columns_.end());
    const Index width = std::clamp<Index>((Index{1} << 16) / problem_.rows(), 1, 16);
    for (Index slot = first_slot; slot < length(slot_rows_); slot += width) {
      problem_.runtime().poll();
      auto vectors = vectors_.matrix(problem_.rows(), std::min(width, length(slot_rows_) - slot));
      for (Index k = 0; k < vectors.cols(); ++k) {
        const Index column = columns_[slot_rows_[slot + k]];
        problem_.read(column, vectors.col(k));
        vectors.col(k) *= problem_.gains()[column];
      }
      auto block = gram_.block(first_row, slot, length(chosen_), vectors.cols());
      problem_.correlate(chosen_, vectors, block);
      for (Index k = 0; k < block.rows(); ++k) block.row(k) *= problem_.gains()[chosen_[k]];
    }
  }

  MatrixXd gram_;                // watched rows by slots
  std::vector<double> targets_;  // c
  Indices slots_, slot_rows_;
  Elastic anchor_x_, anchor_g_, previous_x_, previous_g_;
  std::vector<const double*> lines_;
  Scratch weights_, vectors_;
};

// Logistic and multinomial loss. The intercept and the included columns start at their own
// maximum-likelihood fit, and then descend like coefficients that are never shrunk.
class LikelihoodDynamics final : public Dynamics {
 public:
  LikelihoodDynamics(Problem& problem, BregmanState& state, const Indices& columns)
      : Dynamics(problem, state, columns),
        start_(problem),
        loss_(problem.make_loss()),
        free_(start_.coefs()),
        free_integral_(MatrixXd::Zero(free_.rows(), free_.cols())),
        free_gradient_(free_integral_),
        free_gains_(VectorXd::Ones(free_.rows())),
        predictors_(problem.rows(), problem.outputs()),
        dual_(MatrixXd::Zero(problem.rows(), problem.outputs())) {
    // Their gains are at most 1, so a step that is safe with unit gains is safe.
    free_gains_.tail(length(start_.columns())) = problem.original().gains()(start_.columns());
    evaluate();
    lowest_deviance_ = loss_->deviance();
  }

  void rewatch(const Indices& /*stayed*/) override {
    correlate();
    anchor_residual_ = loss_->residual();
  }

  bool renew(double step, bool /*support_changed*/) override {
    dual_ += step * loss_->residual();
    free_integral_ += step * free_;
    free_ += step * state_.kappa * free_gains_.cwiseAbs2().asDiagonal() * free_gradient_;
    evaluate();
    correlate();
    // An oscillation has a short period, and this one shares no factor with the usual ones.
    ++iterations_;
    if (iterations_ > 64 && iterations_ % 7 != 0) return true;
    const double deviance = loss_->deviance();
    lowest_deviance_ = std::min(lowest_deviance_, deviance);
    return deviance <= lowest_deviance_ + 1e-11 * problem_.original().samples();
  }

  void line(double /*time*/, MatrixXd& out) override { out << dual_, loss_->residual(); }
  double distance_from_anchor() override { return (loss_->residual() - anchor_residual_).norm(); }
  double residual_norm(double /*of_interest*/) override { return std::sqrt(loss_->deviance()); }

  void write(Point& point, std::optional<double> mean_over) override {
    const auto shrunk = model_coefs(mean_over);
    auto all = all_.matrix(free_.rows() + shrunk.rows(), free_.cols());
    all.topRows(free_.rows()) = mean_over ? free_integral_ : free_;
    all.topRows(free_.rows()) /= mean_over.value_or(1);
    all.bottomRows(shrunk.rows()) = shrunk;
    chosen_.insert(chosen_.begin(), start_.columns().begin(), start_.columns().end());
    start_.write(chosen_, all, loss_->deviance(), point);
  }

 private:
  void evaluate() {
    const auto coefs = unit_coefs(state_.active, state_.x);
    problem_.combine(chosen_, coefs, predictors_);
    const ColumnLines<double> lines{reading(start_.matrix())};
    combinations(lines, free_.rows(), problem_.rows(), reading(free_), free_.cols(),
                 writing(predictors_), Write::kAdd);
    loss_->evaluate(predictors_);
    dots(lines, free_.rows(), problem_.rows(), reading(loss_->residual()), free_.cols(),
         writing(free_gradient_));
  }

  void correlate() {
    problem_.correlate(columns_, loss_->residual(), state_.g);
    for (Index row = 0; row < state_.rows(); ++row)
      state_.g.row(row) *= problem_.gains()[columns_[row]];
  }

  NewtonFit start_;
  std::unique_ptr<SmoothLoss> loss_;
  MatrixXd free_, free_integral_, free_gradient_;
  VectorXd free_gains_;
  MatrixXd predictors_, dual_, anchor_residual_;
  double lowest_deviance_ = 0;
  Index iterations_ = 0;
  Scratch all_;
};

}  // namespace sparsepath
