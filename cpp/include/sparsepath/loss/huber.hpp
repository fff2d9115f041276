// Squared error up to a threshold, and absolute error beyond it, so that no row pulls harder than
// the threshold. With e = y - linear predictor and c = e clipped to the threshold, the residual is
// sqrt(w) c and the deviance is sum w c (2 e - c): without outliers, those of least squares.
#pragma once

#include "sparsepath/linalg/median.hpp"
#include "sparsepath/loss/loss.hpp"

namespace sparsepath {

// The noise level that a robust sparse fit leaves. Defined in solvers/robust_noise.hpp.
double robust_noise_std(const Design& design, const ConstBlock& y, Runtime& runtime,
                        const Model& model = {});

class HuberLoss final : public SmoothLoss {
 public:
  // In deviations of the noise. On normal noise it keeps 95% of the efficiency of least squares.
  static constexpr double kDefaultThreshold = 1.345;

  using SmoothLoss::SmoothLoss;

  static Response read(const Design& design, const ConstBlock& y, const Model& model,
                       Runtime& runtime) {
    require(y.cols() == 1, "Huber loss needs one column in y");
    require(model.offset.size() == 0, "Huber loss takes no offset: subtract it from y");
    const double delta = model.huber_delta
                             ? *model.huber_delta
                             : kDefaultThreshold * robust_noise_std(design, y, runtime, model);
    require(delta > 0, "huber_delta must be above 0");
    Response response(design, y, model);
    const auto [centre, spread] = centre_and_spread(design, y.col(0));
    const double unit = std::ldexp(1.0, std::max(std::ilogb(spread), -1000));
    response.level = centre;
    response.values = (y.array() - centre) / unit;
    response.threshold = std::min(delta / unit, kFarthest);
    require(response.threshold >= kSmallestThreshold,
            "huber_delta must be at least 1e-6 times the spread of y");
    const double bulk = std::max(response.threshold, spread / unit);
    const double size =
        design.weights().dot(response.values.col(0).cwiseAbs().cwiseMin(bulk).cwiseAbs2());
    require(response.values.cwiseAbs().maxCoeff() < kFarthest,
            "Huber loss needs every entry of y within 1e100 times the spread of the others");
    response.scale = {unit, std::sqrt(size), std::sqrt(size)};
    response.stiffness = response.threshold / bulk;
    response.deviance_size = size * response.stiffness;
    return response;
  }

  // The median if there is an intercept, else 0; and a robust deviation about that.
  static std::pair<double, double> centre_and_spread(const Design& design, const ConstVector& y) {
    const double centre = design.centred() ? weighted_median(y, design.weights()) : 0;
    const double spread = robust_deviation(y.array() - centre, design.weights());
    return {centre, spread > 0 ? spread : 1};
  }

  double deviance() const override {
    return (weights_.array() * clipped_ * (2 * errors_ - clipped_)).sum();
  }

  void apply_curvature(Index /*output*/, Index /*other*/, const ConstBlock& vectors,
                       Block out) const override {
    const Eigen::ArrayXd sizes = errors_.abs();
    const VectorXd curvature =
        (sizes <= threshold_).select(1, kOutlierCurvature * threshold_ / sizes);
    out = curvature.asDiagonal() * vectors;
  }
  double curvature_bound() const override { return 1; }

 private:
  static constexpr double kSmallestThreshold = 1e-6, kFarthest = 1e100;  // in spreads of y
  // An outlier has no curvature, so with few other rows the Hessian is singular. It gets this share
  // of the curvature of the parabola that touches its loss from above.
  static constexpr double kOutlierCurvature = 1e-3;

  void update() override {
    errors_ = response_.col(0) - linear_.col(0);
    clipped_ = errors_.max(-threshold_).min(threshold_);
    residual_ = roots_.array() * clipped_;
  }

  Eigen::ArrayXd errors_, clipped_;
};

}  // namespace sparsepath
