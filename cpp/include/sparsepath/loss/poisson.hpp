// Counts with mean mu = exp(linear predictor). The residual is sqrt(w) (y - mu), and the deviance
// is 2 sum w (y log(y / mu) - y + mu). Counts need not be whole.
#pragma once

#include "sparsepath/loss/loss.hpp"

namespace sparsepath {

class PoissonLoss final : public SmoothLoss {
 public:
  PoissonLoss(const Design& design, const Response& response)
      : SmoothLoss(design, response),
        counts_((weights_.array() > 0).select(response.values.col(0), 0)),
        log_counts_((counts_ > 0).select(counts_.log(), 0)) {}

  static Response read(const Design& design, const ConstBlock& y, const Model& model,
                       Runtime& /*runtime*/) {
    require(y.cols() == 1 && y.minCoeff() >= 0,
            "Poisson loss needs one column of counts, all >= 0");
    const VectorXd& weights = design.weights();
    const double total = weights.dot(y.col(0)), mean = total / design.samples();
    require(total > 0, "Poisson loss needs a count above 0 in a row that has weight");
    require(mean >= tolerance::kSmallestFactor && mean <= 1 / tolerance::kSmallestFactor,
            "Poisson loss needs a mean count between 1e-50 and 1e50");
    Response response(design, y, model);
    if (design.centred()) {  // start from the best intercept, whatever the counts' size
      const auto offset = (weights.array() > 0).select(response.offset.col(0).array(), -kInfinity);
      const double top = offset.maxCoeff();
      response.level = std::log(total / weights.dot((offset - top).exp().matrix())) - top;
      response.offset.array() += response.level;
    }
    response.scale.norm = response.scale.raw_norm =
        y.col(0).cwiseProduct(weights.cwiseSqrt()).norm();
    response.deviance_size = total;
    response.stiffness = mean;
    return response;
  }

  // From the log of mu / y, so that a large count which is fitted well loses nothing.
  double deviance() const override {
    const auto excess = counts_ * (linear_.col(0).array() - log_counts_);
    return 2 * std::max((weights_.array() * (means_ - counts_ - excess)).sum(), 0.0);
  }

  void apply_curvature(Index /*output*/, Index /*other*/, const ConstBlock& vectors,
                       Block out) const override {
    out = means_.matrix().asDiagonal() * vectors;
  }
  // A step moves each mean towards its count, so the curvature can grow to that.
  double curvature_bound() const override { return means_.max(counts_).maxCoeff(); }

  // Only the means of zero counts may move, and only downwards.
  bool falls_for_ever_along(const ConstBlock& change) const override {
    const Eigen::ArrayXd direction = direction_of(change);
    return (counts_ > 0).select(direction.abs(), direction).maxCoeff() <= tolerance::kRecession &&
           direction.minCoeff() < 0;
  }

 private:
  void update() override {
    means_ = linear_.col(0).array().max(kLowestExponent).min(-kLowestExponent).exp();
    means_ = (weights_.array() > 0).select(means_, 0);
    // Past the exponent's limit the loss must go on rising, or a wild step would look like a gain.
    means_ *= 1 + (linear_.col(0).array() + kLowestExponent).max(0.0);
    residual_ = roots_.array() * (counts_ - means_);
  }

  Eigen::ArrayXd counts_, log_counts_, means_;
};

}  // namespace sparsepath
