// The losses of class labels. The response holds indicators Y, the linear predictor holds logits
// with probabilities P, and the residual is sqrt(w) (Y - P).
#pragma once

#include "sparsepath/loss/loss.hpp"

namespace sparsepath {

class ClassLoss : public SmoothLoss {
 public:
  using SmoothLoss::SmoothLoss;

  // Row i's loss is the log of its total odds, plus how far its own logit is below its largest.
  double deviance() const override {
    return 2 * (weights_.array() * (total_odds_.log() + shortfall_)).sum();
  }

  void apply_curvature(Index output, Index other, const ConstBlock& vectors,
                       Block out) const override {
    const auto variance =
        probabilities_.col(output) * ((output == other ? 1 : 0) - probabilities_.col(other));
    for (Index k = 0; k < out.cols(); ++k) out.col(k) = variance * vectors.col(k).array();
  }

 protected:
  // Indicators of the classes from `first` on, for class numbers below `most`.
  static Response indicators(const Design& design, const ConstBlock& y, const Model& model,
                             Index first, Index most) {
    const auto labels = y.col(0).array();
    require(y.cols() == 1 && (labels == labels.floor()).all() && labels.minCoeff() >= 0 &&
                labels.maxCoeff() < static_cast<double>(most),
            "this loss needs one column of class numbers 0, 1, ...");
    const Index outputs = std::max(first, static_cast<Index>(labels.maxCoeff())) + 1 - first;
    Response response(design, MatrixXd(y.rows(), outputs), model, outputs);
    for (Index c = 0; c < outputs; ++c) {
      response.values.col(c) = (labels == static_cast<double>(first + c)).cast<double>();
    }
    return response;
  }

  Eigen::ArrayXXd probabilities_;
  Eigen::ArrayXd total_odds_;  // of all classes against the likeliest
  Eigen::ArrayXd shortfall_;
};

// Two classes, with one output: the logit of class 1 against class 0.
class LogisticLoss final : public ClassLoss {
 public:
  using ClassLoss::ClassLoss;
  static Response read(const Design& design, const ConstBlock& y, const Model& model,
                       Runtime& /*runtime*/) {
    return indicators(design, y, model, 1, 2);
  }

  double curvature_bound() const override { return 0.25; }
  bool falls_for_ever() const override {
    const auto lead = (2 * response_.col(0).array() - 1) * own_linear().col(0).array();
    return (lead > tolerance::kClearLead || weights_.array() == 0).all();
  }

 private:
  void update() override {
    const auto logits = linear_.col(0).array();
    total_odds_ = 1 + (-logits.abs()).max(kLowestExponent).exp();
    // The likelier class has probability 1 / total odds.
    probabilities_ = total_odds_.inverse();
    for (Index i = 0; i < logits.size(); ++i) {
      probabilities_(i) = 0.5 + std::copysign(probabilities_(i) - 0.5, logits[i]);
    }
    shortfall_ = logits.max(0.0) - response_.col(0).array() * logits;
    residual_ = roots_.asDiagonal() * (response_ - probabilities_.matrix());
  }
};

// One output for each class.
class MultinomialLoss final : public ClassLoss {
 public:
  using ClassLoss::ClassLoss;
  static Response read(const Design& design, const ConstBlock& y, const Model& model,
                       Runtime& /*runtime*/) {
    return indicators(design, y, model, 0, y.rows());
  }

  double curvature_bound() const override { return 0.5; }
  bool ignores_level_of_outputs() const override { return true; }
  bool falls_for_ever() const override {
    for (Index i = 0; i < linear_.rows(); ++i) {
      const double own = response_.row(i).dot(own_linear().row(i));
      if (weights_[i] > 0 &&
          (own_linear().row(i).array() >= own - tolerance::kClearLead).count() > 1)
        return false;
    }
    return true;
  }

 private:
  void update() override {
    shortfall_ = linear_.rowwise().maxCoeff();
    probabilities_ = (linear_.array().colwise() - shortfall_).max(kLowestExponent).exp();
    shortfall_ -= (response_.array() * linear_.array()).rowwise().sum();
    total_odds_ = probabilities_.rowwise().sum();
    probabilities_.colwise() /= total_odds_;
    residual_ = roots_.asDiagonal() * (response_ - probabilities_.matrix());
  }
};

}  // namespace sparsepath
