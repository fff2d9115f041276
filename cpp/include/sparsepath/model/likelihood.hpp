// Logistic and multinomial loss. For predictors U b (n by outputs, weighted like U's rows), the
// "residual" sqrt(w) (Y - P) has U'residual equal to minus the gradient of half the deviance.
#pragma once

#include "sparsepath/model/problem.hpp"

namespace sparsepath {

class Likelihood {
 public:
  explicit Likelihood(const Problem& problem)
      : classes_(problem.y()),
        weights_(problem.original().weights()),
        roots_(weights_.cwiseSqrt()),
        inverse_roots_((roots_.array() > 0).select(roots_.cwiseInverse(), 0)),
        logits_(classes_.rows(), classes_.cols()),
        probabilities_(logits_.rows(), logits_.cols()),
        residual_(logits_.rows(), logits_.cols()),
        largest_(logits_.rows()),
        total_(logits_.rows()) {}

  // The unit column of the intercept.
  VectorXd constant_column() const { return roots_.normalized(); }

  void evaluate(const ConstBlock& predictors) {
    logits_ = inverse_roots_.asDiagonal() * predictors;
    auto logits = logits_.array();
    auto probabilities = probabilities_.array();
    // The logistic loss is the multinomial one with a second class whose logit is 0.
    if (binary()) {
      probabilities = (-logits.abs()).exp();
      largest_ = logits.max(0.0);
      total_ = 1 + probabilities;
      probabilities = (logits >= 0).select(1, probabilities) / total_;
    } else {
      largest_ = logits.rowwise().maxCoeff();
      probabilities = (logits.colwise() - largest_).exp();
      total_ = probabilities.rowwise().sum();
      probabilities.colwise() /= total_;
    }
    residual_ = roots_.asDiagonal() * (classes_ - probabilities_);
  }

  const MatrixXd& probabilities() const { return probabilities_; }
  const MatrixXd& residual() const { return residual_; }

  double deviance() const {
    double half = (weights_.array() * (total_.log() + largest_)).sum();
    for (Index c = 0; c < logits_.cols(); ++c) {
      half -= weights_.dot(classes_.col(c).cwiseProduct(logits_.col(c)));
    }
    return std::max(0.0, 2 * half);
  }

  // Whether every row's own class is the likeliest. Then scaling b up lowers the loss for ever.
  bool separated() const {
    constexpr double kMargin = 1e-9;
    for (Index i = 0; i < logits_.rows(); ++i) {
      if (weights_[i] == 0) continue;
      const double own = classes_.row(i).dot(logits_.row(i));
      if (binary() && 2 * own - logits_(i, 0) <= kMargin) return false;
      if (!binary() && (logits_.row(i).array() >= own - kMargin).count() > 1) return false;
    }
    return true;
  }

 private:
  bool binary() const { return classes_.cols() == 1; }

  const MatrixXd& classes_;
  const VectorXd& weights_;
  VectorXd roots_, inverse_roots_;
  MatrixXd logits_, probabilities_, residual_;
  Eigen::ArrayXd largest_, total_;
};

}  // namespace sparsepath
