// Codes one signal by Gram arithmetic, and vouches for it: wherever rounding could have changed a
// decision (a near tie, a small pivot, a residual lost to cancellation) it declines, and the direct
// solver takes the signal. It pauses for each Gram column, so that many signals can share a
// product.
#pragma once

#include "sparsepath/design/response.hpp"
#include "sparsepath/model/results.hpp"
#include "sparsepath/solvers/batch/gram_pursuit.hpp"

namespace sparsepath {

// A standardised signal, and the design that it is coded against. All of it outlives the coding.
template <class T>
struct StandardSignal {
  const Design* design;
  const double* columns;  // the design's unit columns, if they are at hand
  const T* gains;
  const double* y;
  T* correlations;  // U'y, which is overwritten
  ResponseScale scale;
  double mean;
};

// Standardises a real y in place. Its correlations are left for the caller to fill in.
template <class T>
StandardSignal<T> standard_signal(const Design& design, const double* columns, const T* gains,
                                  double* y, T* correlations) {
  double means[2];
  const ResponseScale scale = standardise(design, {y, design.rows(), 1}, means);
  return {&design, columns, gains, y, correlations, scale, means[0]};
}

template <class T>
class SignalCoder {
 public:
  SignalCoder(const Design& design, const Model& model, Rule rule)
      : model_(model),
        pursuit_(design.cols(), rule, model.positive, tolerance::of_sum(design.rows(), kPrecision)),
        ols_(rule == Rule::kOls),
        residual_(design.rows()),
        coefs_(std::min(design.rows(), design.cols()) + 1),
        step_(coefs_.size()) {}

  // start() and resume() return the column whose Gram column resume() needs, or -1 when done.
  Index start(const StandardSignal<T>& signal, const Limits& limits) {
    signal_ = signal;
    limits_ = StopRule(limits, signal.scale.unit, signal.design->cols());
    pursuit_.start(signal.correlations, signal.gains, signal.scale.norm);
    measured_size_ = -1;
    reason_.reset();
    if (limits_.nonzeros < length(model_.include)) return -1;
    return model_.include.empty() && stops() ? -1 : resume(nullptr);
  }

  Index resume(const T* gram_column) {
    const auto pick = pursuit_.pick(gram_column);
    const Index included = length(model_.include);
    const bool forced = pursuit_.size() < included;
    const Index column = forced       ? model_.include[pursuit_.size()]
                         : pick.clear ? pick.column
                                      : settle(pick.column);
    if (!forced && (column < 0 || below_noise(column))) return -1;
    const double squared_pivot =
        pursuit_.squared_pivot(column, signal_.design->gains()[column] > 0 ? 1 : 0);
    if (squared_pivot < kSmallestPivot * kSmallestPivot || pursuit_.size() + 1 >= coefs_.size())
      return -1;
    pursuit_.append(column, squared_pivot);
    if (model_.positive && !forced) {  // the plain fit is the constrained one while it is positive
      pursuit_.solve(coefs_.data());
      if (coefs_.segment(included, pursuit_.size() - included).minCoeff() <= 0) return -1;
    }
    return pursuit_.size() >= included && stops() ? -1 : column;
  }

  const GramPursuit<T>& pursuit() const { return pursuit_; }

  // Returns false to decline the signal. `polish` refines even a solution that is not delicate.
  bool write(Fit& fit, bool polish = false) {
    if (!reason_) return false;
    fit.stop_reason = *reason_;
    const Index k = pursuit_.size();
    if (polish) {
      measure(true);
    } else if (measured_size_ != k) {
      const bool accurate = pursuit_.squared_radius() <= kTolerance * estimated_squares();
      if (accurate && !delicate()) {
        pursuit_.solve(coefs_.data());
        residual_norm_ = std::sqrt(estimated_squares());
      } else {
        measure();
      }
    }
    const Design& design = *signal_.design;
    const double negligible =
        2 * std::max(exact_ ? noise_ : 0, pursuit_.radius()) * pursuit_.amplification();
    // Pivots can hide ill-conditioning, which the coefficients then show.
    const double huge = 30 * signal_.scale.norm * pursuit_.amplification();
    fit.selected.resize(k);
    fit.support.resize(k);
    fit.coef.resize(k);
    double intercept = signal_.mean;
    for (Index i = 0; i < k; ++i) {
      if (std::abs(coefs_[i]) <= negligible || std::abs(coefs_[i]) > huge) return false;
      fit.selected[i] = fit.support[i] = pursuit_.columns()[i];
      fit.coef[i] = coefs_[i] * (signal_.scale.unit * design.inverse_norms()[fit.support[i]]);
      intercept -= fit.coef[i] * design.moments().mean[fit.support[i]];
    }
    fit.intercept.resize(1);
    fit.intercept[0] = intercept;
    fit.residual_norm = residual_norm_ * signal_.scale.unit;
    return true;
  }

 private:
  static constexpr double kPrecision = std::numeric_limits<T>::epsilon();
  static constexpr bool kSingle = sizeof(T) < sizeof(double);
  static constexpr double kTolerance = kSingle ? 1e-4 : 1e-10;  // on the bound of |r|^2's error
  static constexpr double kDelicatePivot = kSingle ? 0.3 : 0.03;
  static constexpr double kSmallestPivot = kSingle ? 0.03 : 1e-3;

  bool delicate() const { return pursuit_.amplification() * kDelicatePivot >= 1; }
  double estimated_squares() const {
    return std::pow(signal_.scale.norm, 2) - pursuit_.explained();
  }

  bool stops() {
    const double target = limits_.residual >= 0 ? limits_.residual * limits_.residual : -1;
    const double squares = estimated_squares();
    const double doubt = pursuit_.squared_radius() +
                         1e3 * std::pow(model_.response_epsilon * signal_.scale.raw_norm, 2);
    bool reached = squares + doubt <= target;
    exact_ = false;
    if (!reached && squares - doubt <= std::max(target, 0.0)) {
      measure();
      reached = residual_norm_ <= limits_.residual;
    }
    if (exact_) reason_ = limits_.natural_end(true);
    if (pursuit_.size() >= limits_.nonzeros) reason_ = StopReason::kNonzeroCoefs;
    if (reached) reason_ = StopReason::kMaxResidualNorm;
    return reason_.has_value();
  }

  // Decides among the columns that cannot be told from `leader`, by their correlations in double
  // with the refined residual. Returns -1 if they are too many, or neither apart nor plainly tied.
  Index settle(Index leader) {
    if (ols_ || delicate()) return -1;
    const Design& design = *signal_.design;
    const double radius = pursuit_.radius();
    const double least = pursuit_.score(leader) - radius * signal_.gains[leader];
    if (!(least > 2 * radius * signal_.gains[leader])) return -1;
    measure(true);
    if (exact_) return -1;
    // One refinement leaves the square of float's relative error, which is far below this doubt.
    const double doubt = kSingle ? radius / 100 : radius;
    const double tie = tolerance::of_sum(design.rows()) * signal_.scale.norm / 4;
    Index best = -1, contenders = 0;
    double best_score = 0, sure = 0, rival = 0, best_at_most = 0;
    for (Index j = 0; j < design.cols(); ++j) {
      if (pursuit_.score(j) + radius * signal_.gains[j] < least) continue;
      if (++contenders > 16) return -1;
      auto column = copies_.vector(design.rows());
      design.read(0, j, column);
      const double gain = design.gains()[j], score = gain * std::abs(column.dot(residual_));
      if (std::abs(score - best_score) <= gain * tie) continue;
      const double at_most = score + gain * doubt;
      rival = std::max(rival, std::min(at_most, best_at_most));
      if (at_most > best_at_most)
        best = j, best_score = score, best_at_most = at_most, sure = score - gain * doubt;
    }
    return sure > rival ? best : -1;
  }

  // True also where it is too close to call, which then leaves no reason.
  bool below_noise(Index best) {
    if (!limits_.has_noise_rule()) return false;
    double largest = pursuit_.score(best);
    for (Index j = 0; ols_ && j < signal_.design->cols(); ++j)
      largest = std::max(largest, pursuit_.score(j));
    if (largest + pursuit_.radius() < limits_.correlation) reason_ = StopReason::kNoiseStd;
    return largest - pursuit_.radius() <= limits_.correlation;
  }

  // The coefficients and the residual from the columns themselves, refined if that matters.
  void measure(bool polish = false) {
    const Design& design = *signal_.design;
    const Index k = pursuit_.size(), n = design.rows();
    const Index* picked = pursuit_.columns();
    auto copies = copies_.matrix(n, signal_.columns == nullptr ? k : 0);
    for (Index i = 0; i < copies.cols(); ++i) design.read(0, picked[i], copies.col(i));
    const auto line = [&](Index l) {
      return PlainLine<double>{signal_.columns != nullptr ? signal_.columns + picked[l] * n
                                                          : &copies(0, l)};
    };
    pursuit_.solve(coefs_.data());
    const double small = 1e3 * pursuit_.radius() * pursuit_.amplification();
    const int usual_rounds = polish || delicate() ? 1 : 0;
    for (int round = 0;; ++round) {
      combinations(line, k, n, reading(coefs_), 1, writing(residual_));
      residual_ = Eigen::Map<const VectorXd>(signal_.y, n) - residual_;
      residual_norm_ = residual_.norm();
      if (round >= (residual_norm_ < small ? (kSingle ? 2 : 1) : usual_rounds)) break;
      dots(line, k, n, reading(residual_), 1, writing(step_));
      pursuit_.solve_normal_equations(step_.data());
      coefs_.head(k) += step_.head(k);
    }
    measured_size_ = k;
    noise_ = signal_.scale.noise(model_.response_epsilon, k, coefs_.head(k).norm()) +
             tolerance::of_sum(n) * signal_.scale.norm;
    exact_ = residual_norm_ <= noise_;
  }

  const Model& model_;
  GramPursuit<T> pursuit_;
  bool ols_, exact_ = false;
  StandardSignal<T> signal_{};
  StopRule limits_{{}, 1, 1};
  std::optional<StopReason> reason_;
  VectorXd residual_, coefs_, step_;
  Scratch copies_;
  double residual_norm_ = 0, noise_ = 0;
  Index measured_size_ = -1;
};

}  // namespace sparsepath
