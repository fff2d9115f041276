// How the gradient g on the watched columns follows from x. Squared loss has a closed form for it;
// any other loss is evaluated.
#pragma once

#include "sparsepath/model/problem.hpp"
#include "sparsepath/solvers/bregman/state.hpp"

namespace sparsepath {

class Dynamics {
 public:
  Dynamics(Problem& problem, BregmanState& state) : problem_(problem), state_(state) {}
  Dynamics(const Dynamics&) = delete;
  Dynamics& operator=(const Dynamics&) = delete;
  virtual ~Dynamics() = default;

  // The watched rows have changed: first come these old ones, then newcomers. Renews g.
  virtual void rewatch(const Indices& stayed) = 0;
  // Renews g after x has moved over `step`.
  virtual void renew(double step, bool support_changed) = 0;
  // Whether the step behind the last renewal was unstable.
  virtual bool loss_rose() = 0;
  // g'(x - x before), which is negative if that step passed the least loss on its line.
  virtual double slope_left() const {
    return state_.g.cwiseProduct(state_.x - state_.previous_x).sum();
  }
  // How far it moved the coefficients that are never shrunk.
  virtual double unshrunk_change() const { return 0; }
  // Takes that step back.
  virtual void undo(double step) { state_.undo(step); }
  // Lets time pass while x stands still.
  virtual void coast(double time) { state_.coast(time); }

  // out = [w r], the residual's integral up to this time, and the residual.
  virtual void duals(double time, MatrixXd& out) = 0;
  // |r - r0|, where r0 is the residual at the last rewatch.
  virtual double distance_from_anchor() = 0;
  // May skip the work of an accurate answer if that would be above `of_interest`.
  virtual double residual_norm(double of_interest) = 0;
  // The largest gradient of a coefficient that is never shrunk.
  virtual double unshrunk_gradient() const { return 0; }
  // The 2-norm of the lengths of the fit's terms, which its rounding follows.
  virtual double coef_norm() const = 0;
  virtual bool falls_for_ever() const { return false; }

  // The Hessian of the loss now, between the active rows and then the unshrunk coefficients.
  virtual Index unshrunk_rows() const { return 0; }
  virtual void apply_hessian(const ConstBlock& in, Block out) = 0;
  // A bound on it for one unit column.
  virtual double curvature_bound() const { return 1; }

  // The model now, or its mean over the time so far.
  virtual void write(Point& point, std::optional<double> mean_over) = 0;

 protected:
  // The coefficients of U for these rows of x or of its integral; chosen_ gets their columns.
  Eigen::Map<MatrixXd> unit_coefs(const Indices& rows, const ReusedMatrix& values,
                                  double factor = 1) {
    chosen_.resize(rows.size());
    auto coefs = coefs_.matrix(length(rows), values.cols());
    for (Index k = 0; k < coefs.rows(); ++k) chosen_[k] = state_.columns[rows[k]];
    for (Index v = 0; v < coefs.cols(); ++v) {
      for (Index k = 0; k < coefs.rows(); ++k)
        coefs(k, v) = factor * state_.score_scales(rows[k]) * values(rows[k], v);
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
  Indices chosen_, used_;
  Scratch coefs_;
};

}  // namespace sparsepath
