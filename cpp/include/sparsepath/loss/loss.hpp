// All that the solvers know of a loss other than squared error, which least squares solves in
// closed form. A new loss is one subclass and one row in table.hpp.
//
// Solvers hold predictors U b, n by outputs, whose rows carry the roots of the weights as U's do.
// The loss is half the deviance, and its derivatives are with respect to those predictors.
#pragma once

#include "sparsepath/design/response.hpp"

namespace sparsepath {

// y as a loss has read it.
struct Response {
  MatrixXd values;      // one row for each row of X
  Index outputs = 1;    // coefficients for each column of X
  ResponseScale scale;  // its norm is the size of the residual of an empty model
};

// A convex loss with a continuous gradient. A subclass also has
// `static Response read(const Design&, const ConstBlock& y)`, which refuses a y it cannot model.
class SmoothLoss {
 public:
  // The design and the response's values must outlive the loss.
  SmoothLoss(const Design& design, const MatrixXd& response)
      : response_(response),
        weights_(design.weights()),
        roots_(weights_.cwiseSqrt()),
        inverse_roots_((roots_.array() > 0).select(roots_.cwiseInverse(), 0)) {}
  SmoothLoss(const SmoothLoss&) = delete;
  SmoothLoss& operator=(const SmoothLoss&) = delete;
  virtual ~SmoothLoss() = default;

  // Moves to these predictors. The next five functions describe the loss there.
  void evaluate(const ConstBlock& predictors) {
    linear_ = inverse_roots_.asDiagonal() * predictors;
    update();
  }
  // Minus the gradient, so that U'residual plays the part that it has in least squares.
  const MatrixXd& residual() const { return residual_; }
  virtual double deviance() const = 0;
  // out = H vectors, for the n by n block H of the Hessian between two outputs. H may couple rows.
  virtual void apply_curvature(Index output, Index other, const ConstBlock& vectors,
                               Block out) const = 0;
  // A bound on the Hessian's norm: everywhere if there is one, otherwise here.
  virtual double curvature_bound() const = 0;
  // Whether these predictors prove that the loss falls for ever, and so has no minimiser.
  virtual bool falls_for_ever() const { return false; }

  // Whether the loss stays the same when one number is added to all rows, which leaves no
  // intercept to fit, or to all outputs of a row.
  virtual bool ignores_common_level() const { return false; }
  virtual bool ignores_level_of_outputs() const { return false; }

  // The unit column of the intercept.
  VectorXd constant_column() const { return roots_.normalized(); }

 protected:
  // Renews residual_, and whatever the subclass keeps, from linear_.
  virtual void update() = 0;

  const MatrixXd& response_;
  const VectorXd& weights_;
  VectorXd roots_, inverse_roots_;
  MatrixXd linear_;  // the linear predictor: without the weights, and 0 in a row of weight 0
  MatrixXd residual_;
};

}  // namespace sparsepath
