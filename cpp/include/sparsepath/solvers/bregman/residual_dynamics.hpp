// Squared loss with no Gram block: r = y - U x, and g = U'r, which is two products.
#pragma once

#include "sparsepath/solvers/bregman/dynamics.hpp"

namespace sparsepath {

class ResidualDynamics final : public Dynamics {
 public:
  ResidualDynamics(Problem& problem, BregmanState& state)
      : Dynamics(problem, state), residual_(problem.y()), previous_(problem.y()) {
    find_residual();
  }

  void rewatch(const Indices& /*stayed*/) override { correlate(residual_, state_.g); }
  void renew(double /*step*/, bool /*support_changed*/) override {
    previous_.swap(residual_);
    find_residual();
    correlate(residual_, state_.g);
  }
  bool loss_rose() override {
    const double rise = residual_.norm() - previous_.norm();
    return !(rise <= 0 || rise <= 4 * problem_.rounding() * (problem_.scale().norm + coef_norm()));
  }
  void undo(double step) override {
    state_.undo(step);
    residual_.swap(previous_);
  }

  void duals(double time, MatrixXd& out) override {
    out.col(0).setZero();
    if (time > 0) {
      const auto mean = model_coefs(time);
      problem_.combine(chosen_, mean, out.col(0));
    }
    out.col(0) = time * (problem_.y() - out.col(0));
    out.col(1) = residual_;
  }
  double distance_from_anchor() override { return 0; }  // every column is watched
  double residual_norm(double /*of_interest*/) override { return residual_.norm(); }
  double coef_norm() const override { return state_.score_scales.cwiseProduct(state_.x).norm(); }

  void apply_hessian(const ConstBlock& in, Block out) override {
    auto coefs = unit_coefs(state_.active, state_.x);
    const auto score_scales = state_.score_scales.col(0)(state_.active);
    coefs = score_scales.cwiseProduct(in);
    problem_.combine(chosen_, coefs, previous_);
    problem_.correlate(chosen_, previous_, out);
    out.array() *= score_scales.array();
  }

  void write(Point& point, std::optional<double> mean_over) override {
    const auto coefs = model_coefs(mean_over);
    problem_.write(chosen_, coefs, residual_.norm(), point);
  }

 private:
  void find_residual() {
    const auto coefs = unit_coefs(state_.active, state_.x);
    problem_.combine(chosen_, coefs, residual_);
    residual_ = problem_.y() - residual_;
    problem_.project(residual_);  // little of the fit may have been left
  }
  void correlate(const MatrixXd& vector, Block out) {
    problem_.correlate(state_.columns, vector, out);
    out.array() *= state_.score_scales.array();
  }

  MatrixXd residual_, previous_;
};

}  // namespace sparsepath
