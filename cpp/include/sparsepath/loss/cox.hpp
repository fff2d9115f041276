// Cox's partial likelihood, with Breslow's rule for ties. y holds a time and an event flag. With
// risks r = w exp(linear predictor), and at each time d, the weight of its events, and S, the risk
// of all rows that last until then:
//
//   deviance = 2 sum_times d log(S / d) - 2 sum_events w (linear predictor),
//   residual = (w event - r A) / sqrt(w), where A sums d / S up to the row's own time.
//
// With the rows sorted once, latest first, S and A are running sums. Risks are kept relative to the
// largest so far, so no spread of the predictors can overflow them.
#pragma once

#include <numeric>

#include "sparsepath/loss/loss.hpp"

namespace sparsepath {

class CoxLoss final : public SmoothLoss {
 public:
  CoxLoss(const Design& design, const Response& response) : SmoothLoss(design, response) {
    const auto times = response_.col(0);
    for (Index row = 0; row < times.size(); ++row) {
      if (weights_[row] > 0) order_.push_back(row);
    }
    std::stable_sort(order_.begin(), order_.end(),
                     [&](Index a, Index b) { return times[a] > times[b]; });
    sorted_weights_ = weights_(order_);
    events_ = sorted_weights_ * response_.col(1)(order_).array();
    tied_events_ = events_;
    for (Index k = 1; k < length(order_); ++k) {
      if (times[order_[k]] == times[order_[k - 1]])
        tied_events_[k] += std::exchange(tied_events_[k - 1], 0);
    }
    residual_.setZero(times.size(), 1);
  }

  static Response read(const Design& design, const ConstBlock& y, const Model& model,
                       Runtime& /*runtime*/) {
    require(y.cols() == 2 && (y.col(1).array() == 0 || y.col(1).array() == 1).all(),
            "Cox loss needs two columns in y: the time, then 1 for an event or 0 for none");
    const double events = design.weights().dot(y.col(1));
    require(events > 0, "Cox loss needs an event in a row that has weight");
    Response response(design, y, model);
    response.stiffness = events / design.samples();
    return response;
  }

  double deviance() const override {
    const Eigen::ArrayXd logs =
        (at_risk_ / (tied_events_ > 0).select(tied_events_, 1)).eval().log();
    return 2 * std::max((tied_events_ * (tops_ + logs) - events_ * sorted_).sum(), 0.0);
  }

  // In the linear predictor, H v = r (A v - B), where B sums d / S times the mean of v by risk.
  void apply_curvature(Index /*output*/, Index /*other*/, const ConstBlock& vectors,
                       Block out) const override {
    const Eigen::ArrayXd scales = inverse_roots_(order_), shares = hazards_ / at_risk_;
    Eigen::ArrayXd values(length(order_)), sums(length(order_));
    out.setZero();
    for (Index v = 0; v < vectors.cols(); ++v) {
      for (Index k = 0; k < values.size(); ++k) values[k] = vectors(order_[k], v) * scales[k];
      sums = risks_ * values;
      sum_over_later(sums);
      sums *= shares;
      sum_over_earlier(sums);
      sums = scales * risks_ * (cumulative_ * values - sums);
      for (Index k = 0; k < values.size(); ++k) out(order_[k], v) = sums[k];
    }
  }
  double curvature_bound() const override {
    return (risks_ * cumulative_ / sorted_weights_).maxCoeff();
  }
  bool ignores_common_level() const override { return true; }

  // Every event leads all that are at risk with it, and some event leads clearly.
  bool falls_for_ever_along(const ConstBlock& change) const override {
    const Eigen::ArrayXd direction = direction_of(change);
    double highest = -kInfinity, lowest = kInfinity, lowest_event = kInfinity, lead = 0;
    for (Index k = 0; k < length(order_); ++k) {
      const double value = direction[order_[k]];
      highest = std::max(highest, value), lowest = std::min(lowest, value);
      if (events_[k] > 0) lowest_event = std::min(lowest_event, value);
      if (tied_events_[k] == 0) continue;
      if (std::exchange(lowest_event, kInfinity) < highest - tolerance::kRecession) return false;
      lead = highest - lowest;
    }
    return lead > std::sqrt(tolerance::kRecession);
  }

 private:
  void update() override {
    const Index n = length(order_);
    sorted_.resize(n), tops_.resize(n), decays_.setOnes(n + 1);
    for (Index k = 0; k < n; ++k) {
      sorted_[k] = linear_(order_[k], 0);
      tops_[k] = k > 0 ? std::max(tops_[k - 1], sorted_[k]) : sorted_[k];
      if (k > 0 && tops_[k] > tops_[k - 1])
        decays_[k] = std::exp(std::max(tops_[k - 1] - tops_[k], kLowestExponent));
    }
    at_risk_ = risks_ = sorted_weights_ * (sorted_ - tops_).max(kLowestExponent).exp();
    sum_over_later(at_risk_);
    cumulative_ = hazards_ = tied_events_ / at_risk_;
    sum_over_earlier(cumulative_);
    for (Index k = 0; k < n; ++k) {
      residual_(order_[k], 0) =
          (events_[k] - risks_[k] * cumulative_[k]) * inverse_roots_[order_[k]];
    }
  }

  // Running sums, each relative to its own row's top: of risks, and of their inverses.
  void sum_over_later(Eigen::ArrayXd& terms) const {
    double sum = 0;
    for (Index k = 0; k < terms.size(); ++k) terms[k] = sum = decays_[k] * sum + terms[k];
  }
  void sum_over_earlier(Eigen::ArrayXd& terms) const {
    double sum = 0;
    for (Index k = terms.size() - 1; k >= 0; --k) terms[k] = sum = decays_[k + 1] * sum + terms[k];
  }

  Indices order_;  // the rows that have weight, latest first; the arrays are in this order
  Eigen::ArrayXd sorted_weights_, events_;
  Eigen::ArrayXd tied_events_;             // d, at the last row of each time
  Eigen::ArrayXd sorted_, tops_, decays_;  // the predictor, its running maximum, exp(-its rise)
  Eigen::ArrayXd risks_, at_risk_, hazards_, cumulative_;  // r, S, d / S and A
};

}  // namespace sparsepath
