// Any loss but squared. The intercept and the included columns start at their own best fit, and
// then descend like coefficients that are never shrunk.
#pragma once

#include "sparsepath/model/newton_fit.hpp"
#include "sparsepath/solvers/bregman/dynamics.hpp"

namespace sparsepath {

class SmoothDynamics final : public Dynamics {
 public:
  SmoothDynamics(Problem& problem, BregmanState& state)
      : Dynamics(problem, state),
        start_(problem),
        loss_(problem.make_loss()),
        free_(start_.coefs()),
        free_integral_(MatrixXd::Zero(free_.rows(), free_.cols())),
        free_gradient_(free_integral_),
        free_score_scales_(VectorXd::Ones(free_.rows())),
        predictors_(problem.rows(), problem.outputs()),
        residual_integral_(MatrixXd::Zero(problem.rows(), problem.outputs())),
        lowest_deviance_(start_.deviance()) {
    free_score_scales_.tail(length(start_.columns())) =
        problem.original().score_scales()(start_.columns());
    evaluate();
  }

  void rewatch(const Indices& /*stayed*/) override {
    correlate();
    anchor_residual_ = loss_->residual();
  }

  void renew(double step, bool /*support_changed*/) override {
    integrate(step);
    free_change_ =
        step * state_.kappa * free_score_scales_.cwiseAbs2().asDiagonal() * free_gradient_;
    free_ += free_change_;
    evaluate();
    correlate();
  }

  // An oscillation has a short period, and that of these looks shares no factor with the usual.
  bool loss_rose() override {
    ++renewals_;
    if (renewals_ > 64 && renewals_ % 7 != 0) return false;
    const double deviance = loss_->deviance();
    lowest_deviance_ = std::min(lowest_deviance_, deviance);
    return !(deviance <=
             lowest_deviance_ + tolerance::kFlatDeviance *
                                    std::max(problem_.response().deviance_size, lowest_deviance_));
  }

  double slope_left() const override {
    return Dynamics::slope_left() + free_gradient_.cwiseProduct(free_change_).sum();
  }

  double unshrunk_change() const override { return free_change_.lpNorm<1>(); }

  void undo(double step) override {
    state_.undo(step);
    free_ -= free_change_;
    evaluate();
    integrate(-step);
  }

  void coast(double time) override {
    integrate(time);
    state_.coast(time);
  }

  void duals(double /*time*/, MatrixXd& out) override {
    out << residual_integral_, loss_->residual();
  }
  double distance_from_anchor() override { return (loss_->residual() - anchor_residual_).norm(); }
  double residual_norm(double /*of_interest*/) override { return std::sqrt(loss_->deviance()); }
  double unshrunk_gradient() const override {
    return (free_score_scales_.asDiagonal() * free_gradient_).lpNorm<Eigen::Infinity>();
  }
  double coef_norm() const override {
    return problem_.response().stiffness *
           std::hypot((state_.score_scales.col(0).asDiagonal() * state_.x).norm(), free_.norm());
  }
  // Where no iterate can show it, Newton's steps on the active columns do.
  bool falls_for_ever() const override {
    if (loss_->falls_for_ever()) return true;
    NewtonFit fit(problem_);
    for (const Index row : state_.active) fit.append(state_.columns[row]);
    fit.refit();
    return fit.recedes();
  }

  double curvature_bound() const override { return loss_->curvature_bound(); }
  Index unshrunk_rows() const override { return free_.rows(); }
  void apply_hessian(const ConstBlock& in, Block out) override {
    const Index active = length(state_.active), m = in.cols();
    unit_coefs(state_.active, state_.x);  // for chosen_
    auto score_scales = score_scales_.vector(in.rows());
    for (Index k = 0; k < active; ++k) score_scales[k] = state_.score_scales(state_.active[k]);
    score_scales.tail(free_.rows()) = free_score_scales_;
    out = score_scales.asDiagonal() * in;
    predict(out.topRows(active), out.bottomRows(free_.rows()));
    auto curved = all_.matrix(problem_.rows(), m + 1);
    curved.setZero();
    for (Index c = 0; c < m; ++c) {
      for (Index d = 0; d < m; ++d) {
        loss_->apply_curvature(c, d, predictors_.col(d), curved.col(m));
        curved.col(c) += curved.col(m);
      }
    }
    problem_.correlate(chosen_, curved.leftCols(m), out.topRows(active));
    correlate_free(curved.leftCols(m), out.bottomRows(free_.rows()));
    out.array().colwise() *= score_scales.array();
  }

  void write(Point& point, std::optional<double> mean_over) override {
    const auto shrunk = model_coefs(mean_over);
    auto all = all_.matrix(free_.rows() + shrunk.rows(), free_.cols());
    all.topRows(free_.rows()) = mean_over ? free_integral_ : free_;
    all.topRows(free_.rows()) /= mean_over.value_or(1);
    all.bottomRows(shrunk.rows()) = shrunk;
    chosen_.insert(chosen_.begin(), start_.columns().begin(), start_.columns().end());
    start_.write(chosen_, all, mean_over ? 0 : loss_->deviance(), point);
  }

 private:
  void integrate(double time) {
    residual_integral_ += time * loss_->residual();
    free_integral_ += time * free_;
  }

  // From the coefficients of chosen_, and the unshrunk ones.
  void predict(const ConstBlock& coefs, const ConstBlock& free) {
    problem_.combine(chosen_, coefs, predictors_);
    combinations(ColumnLines<double>{reading(start_.matrix())}, free.rows(), problem_.rows(),
                 reading(free), free.cols(), writing(predictors_), Write::kAdd);
  }
  void correlate_free(const ConstBlock& vectors, Block out) const {
    dots(ColumnLines<double>{reading(start_.matrix())}, out.rows(), problem_.rows(),
         reading(vectors), out.cols(), writing(out));
  }

  void evaluate() {
    predict(unit_coefs(state_.active, state_.x), free_);
    loss_->evaluate(predictors_);
    correlate_free(loss_->residual(), free_gradient_);
  }

  void correlate() {
    problem_.correlate(state_.columns, loss_->residual(), state_.g);
    state_.g.array().colwise() *= state_.score_scales.col(0).array();
  }

  NewtonFit start_;  // its matrix holds the columns that are never shrunk
  std::unique_ptr<SmoothLoss> loss_;
  MatrixXd free_, free_integral_, free_gradient_, free_change_;  // of those columns' coefficients
  VectorXd free_score_scales_;
  MatrixXd predictors_, residual_integral_, anchor_residual_;
  double lowest_deviance_;
  Index renewals_ = 0;
  Scratch all_, score_scales_;
};

}  // namespace sparsepath
