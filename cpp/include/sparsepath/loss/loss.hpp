// All that the solvers know of a loss other than squared error, which least squares solves in
// closed form. A new loss is one subclass and one row in table.hpp.
//
// Solvers hold predictors U b, n by outputs, whose rows carry the roots of the weights as U's do.
// The loss is half the deviance, and its derivatives are with respect to those predictors.
#pragma once

#include "sparsepath/design/response.hpp"
#include "sparsepath/model/options.hpp"

namespace sparsepath {

// The model's offset, or zeros.
inline MatrixXd offset_of(const Model& model, Index rows, Index outputs) {
  const MatrixXd& offset = model.offset;
  if (offset.size() == 0) return MatrixXd::Zero(rows, outputs);
  require(offset.rows() == rows && offset.cols() == outputs && offset.allFinite(),
          "offset needs a finite entry for each row of X and each output");
  return offset;
}

// y as a loss has read it.
struct Response {
  Response() = default;
  // The sizes are those of a loss whose residual and deviance are about 1 in each row.
  Response(const Design& design, MatrixXd y, const Model& model, Index output_count = 1)
      : values(std::move(y)),
        outputs(output_count),
        offset(offset_of(model, design.rows(), outputs)),
        scale{1, std::sqrt(design.samples()), std::sqrt(design.samples())},
        deviance_size(design.samples()) {}

  MatrixXd values;           // one row for each row of X
  Index outputs = 1;         // coefficients for each column of X
  MatrixXd offset;           // the linear predictor of the model whose coefficients are all 0
  double level = 0;          // that model's intercept
  double threshold = 0;      // for a loss that has one
  ResponseScale scale;       // its norm is the size of the terms of a residual
  double deviance_size = 0;  // and this of the terms of a deviance
  double stiffness = 1;      // a typical gradient, over the coefficient that would remove it
};

// A convex loss with a continuous gradient. A subclass also has
// `static Response read(design, y, model, runtime)`, which refuses a finite y that it cannot model.
class SmoothLoss {
 public:
  // The design and the response must outlive the loss.
  SmoothLoss(const Design& design, const Response& response)
      : response_(response.values),
        offset_(response.offset),
        threshold_(response.threshold),
        weights_(design.weights()),
        roots_(weights_.cwiseSqrt()),
        inverse_roots_((roots_.array() > 0).select(roots_.cwiseInverse(), 0)) {}
  SmoothLoss(const SmoothLoss&) = delete;
  SmoothLoss& operator=(const SmoothLoss&) = delete;
  virtual ~SmoothLoss() = default;

  // Moves to these predictors. The next five functions describe the loss there.
  void evaluate(const ConstBlock& predictors) {
    linear_ = inverse_roots_.asDiagonal() * predictors + offset_;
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
  // Whether a change of the predictors proves that, wherever it starts.
  virtual bool falls_for_ever_along(const ConstBlock& /*change*/) const { return false; }

  // Whether the loss stays the same when one number is added to all rows, which leaves no
  // intercept to fit, or to all outputs of a row.
  virtual bool ignores_common_level() const { return false; }
  virtual bool ignores_level_of_outputs() const { return false; }

  // The unit column of the intercept.
  VectorXd constant_column() const { return roots_.normalized(); }

 protected:
  // exp of less is as good as 0, and would breed slow subnormal numbers.
  static constexpr double kLowestExponent = -200;

  // Renews residual_, and whatever the subclass keeps, from linear_.
  virtual void update() = 0;

  // What a change of the predictors does to the linear predictor, scaled to a largest entry of 1.
  Eigen::ArrayXd direction_of(const ConstBlock& change) const {
    const Eigen::ArrayXd direction = inverse_roots_.cwiseProduct(change.col(0));
    return direction / std::max(direction.abs().maxCoeff(), std::numeric_limits<double>::min());
  }
  // The linear predictor without the offset.
  auto own_linear() const { return linear_ - offset_; }

  const MatrixXd &response_, &offset_;
  double threshold_;
  const VectorXd& weights_;
  VectorXd roots_, inverse_roots_;
  MatrixXd linear_;  // the linear predictor: without the weights; the offset in a row of weight 0
  MatrixXd residual_;
};

}  // namespace sparsepath
