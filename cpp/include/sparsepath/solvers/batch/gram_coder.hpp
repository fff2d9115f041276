// Codes signals by Gram arithmetic, and vouches for each: wherever rounding could have changed a
// decision (a near tie, a small pivot, a residual lost to cancellation), it declines the signal,
// and the direct solver takes it.
#pragma once

#include "sparsepath/design/response.hpp"
#include "sparsepath/solvers/batch/codes.hpp"
#include "sparsepath/solvers/batch/dictionary.hpp"

namespace sparsepath {

// The gains in T, padded, with 0 for each column that the pursuit may not pick.
template <class T>
Buffer<T> padded_gains(const VectorXd& gains, const Model& model, Index padded) {
  Buffer<T> out(padded);
  for (Index j = 0; j < padded; ++j) out[j] = j < gains.size() ? static_cast<T>(gains[j]) : 0;
  for (const Indices* columns : {&model.include, &model.exclude}) {
    for (const Index j : *columns) {
      require(0 <= j && j < gains.size(), "include and exclude must name columns");
      out[j] = 0;
    }
  }
  return out;
}

template <class T>
class GramCoder {
 public:
  GramCoder(const Design& design, const Dictionary<T>& dictionary, const Model& model, Rule rule)
      : design_(design),
        dictionary_(dictionary),
        model_(model),
        gains_(padded_gains<T>(design.gains(), model, dictionary.padded())),
        pursuit_(gains_.data(), dictionary.padded(), rule, model.positive,
                 rounding_radius(design.rows(), kPrecision)),
        ols_(rule == Rule::kOls),
        residual_(design.rows()),
        coefs_(std::min(design.rows(), design.cols()) + 1),
        step_(coefs_.size()) {}

  // Standardises a block of signals and correlates it with the columns.
  void load(const ConstBlock& signals) {
    const Index n = signals.rows(), m = signals.cols();
    auto standard = signals_.matrix(n, m);
    standard = signals;
    scales_.resize(m);
    means_.resize(m);
    for (Index v = 0; v < m; ++v)
      scales_[v] = standardise(design_, {&standard(0, v), n, 1}, &means_[v]);
    const T* rounded = nullptr;
    if constexpr (std::is_same_v<T, double>) {
      rounded = standard.data();
    } else {
      rounded = rounded_.reserve(n * m);
      std::copy_n(standard.data(), n * m, rounded_.data());
    }
    dictionary_.correlate({rounded, n}, m, {correlations_.reserve(stride() * m), stride()});
    first_signal_ = standard.data();
  }

  // Codes signal v of the block. Returns false to decline it.
  bool code(Index v, const Limits& limits, Fit& fit) {
    y_ = first_signal_ + v * design_.rows();
    scale_ = scales_[v];
    const auto reason = pursue(v, Thresholds(limits, scale_.unit, design_.cols()));
    if (!reason) return false;
    if (measured_size_ != pursuit_.size()) {
      const bool accurate = pursuit_.squared_radius() <= kTolerance * estimated_squares();
      if (accurate && pursuit_.smallest_pivot() > kDelicatePivot) {
        pursuit_.solve(coefs_.data());
        residual_norm_ = std::sqrt(estimated_squares());
        exact_ = false;
      } else {
        measure();
      }
    }
    return write(v, *reason, fit);
  }

 private:
  static constexpr double kPrecision = std::numeric_limits<T>::epsilon();
  static constexpr bool kSingle = sizeof(T) < sizeof(double);
  static constexpr double kTolerance = kSingle ? 1e-4 : 1e-10;  // on the bound of |r|^2's error
  static constexpr double kDelicatePivot = kSingle ? 0.3 : 0.03;
  static constexpr double kSmallestPivot = kSingle ? 0.03 : 1e-3;

  Index stride() const { return dictionary_.padded() + simd::kLanes<T>; }
  double estimated_squares() const { return scale_.norm * scale_.norm - pursuit_.explained(); }

  bool append(Index j) {
    const double squared_pivot = pursuit_.squared_pivot(j, dictionary_.gram_column(j)[j]);
    if (squared_pivot < kSmallestPivot * kSmallestPivot || pursuit_.size() + 1 >= coefs_.size())
      return false;
    pursuit_.append(j, squared_pivot);
    pending_ = dictionary_.gram_column(j);
    return true;
  }

  std::optional<StopReason> pursue(Index v, const Thresholds& limits) {
    pursuit_.start(&correlations_[v * stride()], scale_.norm);
    pending_ = nullptr;
    measured_size_ = -1;
    if (limits.nonzeros < length(model_.include)) return std::nullopt;
    for (const Index j : model_.include) {
      if (pending_ != nullptr) pursuit_.pick(pending_);
      if (!append(j)) return std::nullopt;
    }
    const double target = limits.residual >= 0 ? limits.residual * limits.residual : -1;
    const double data_level = 1e3 * std::pow(model_.response_epsilon * scale_.raw_norm, 2);
    while (true) {
      const double squares = estimated_squares(), doubt = pursuit_.squared_radius() + data_level;
      if (squares + doubt <= target) return StopReason::kMaxResidualNorm;
      exact_ = false;
      if (squares - doubt <= std::max(target, 0.0)) {
        measure();
        if (residual_norm_ <= limits.residual) return StopReason::kMaxResidualNorm;
      }
      if (pursuit_.size() >= limits.nonzeros) return StopReason::kNonzeroCoefs;
      if (exact_) return limits.natural_end(true);
      const auto pick = pursuit_.pick(pending_);
      if (!pick.clear) return std::nullopt;
      if (limits.has_noise_rule()) {
        double largest = pursuit_.score(pick.column);
        for (Index j = 0; ols_ && j < design_.cols(); ++j)
          largest = std::max(largest, pursuit_.score(j));
        if (std::abs(largest - limits.correlation) <= pursuit_.radius()) return std::nullopt;
        if (largest < limits.correlation) return StopReason::kNoiseStd;
      }
      if (!append(pick.column)) return std::nullopt;
      if (model_.positive) {  // the plain fit is the constrained one for as long as it is positive
        pursuit_.solve(coefs_.data());
        const Index free = length(model_.include);
        if (coefs_.segment(free, pursuit_.size() - free).minCoeff() <= 0) return std::nullopt;
      }
    }
  }

  // The coefficients and the residual from the columns themselves, refined if that matters.
  void measure() {
    const Index k = pursuit_.size(), n = design_.rows();
    const auto line = [&](Index l) {
      return PlainLine<double>{dictionary_.column(pursuit_.columns()[l])};
    };
    pursuit_.solve(coefs_.data());
    const double small = 1e3 * pursuit_.radius() / pursuit_.smallest_pivot();
    bool refine = pursuit_.smallest_pivot() <= kDelicatePivot;
    for (int round = 0;; ++round) {
      combinations(line, k, n, reading(coefs_), 1, writing(residual_));
      residual_ = Eigen::Map<const VectorXd>(y_, n) - residual_;
      residual_norm_ = residual_.norm();
      refine = (round == 0 && refine) || (round < (kSingle ? 2 : 1) && residual_norm_ < small);
      if (!refine) break;
      dots(line, k, n, reading(residual_), 1, writing(step_));
      pursuit_.solve_normal_equations(step_.data());
      coefs_.head(k) += step_.head(k);
    }
    double squared_size = scale_.raw_norm * scale_.raw_norm;
    for (Index i = 0; i < k; ++i)
      squared_size += std::pow(coefs_[i] * design_.magnification(pursuit_.columns()[i]), 2);
    noise_ =
        data_noise(model_.response_epsilon, k, squared_size) + rounding_radius(n) * scale_.norm;
    exact_ = residual_norm_ <= noise_;
    measured_size_ = k;
  }

  bool write(Index v, StopReason reason, Fit& fit) const {
    const Index k = pursuit_.size();
    const double negligible =
        2 * std::max(exact_ ? noise_ : 0, pursuit_.radius()) / pursuit_.smallest_pivot();
    fit.selected.assign(pursuit_.columns(), pursuit_.columns() + k);
    fit.support = fit.selected;
    fit.coef.resize(k);
    double intercept = means_[v];
    for (Index i = 0; i < k; ++i) {
      if (std::abs(coefs_[i]) <= negligible) return false;
      fit.coef[i] = coefs_[i] * (scale_.unit * design_.inverse_norms()[fit.support[i]]);
      intercept -= fit.coef[i] * design_.moments().mean[fit.support[i]];
    }
    fit.intercept.assign(1, intercept);
    fit.residual_norm = residual_norm_ * scale_.unit;
    fit.stop_reason = reason;
    return true;
  }

  const Design& design_;
  const Dictionary<T>& dictionary_;
  const Model& model_;
  Buffer<T> gains_, rounded_, correlations_;
  GramPursuit<T> pursuit_;
  bool ols_, exact_ = false;
  Scratch signals_;
  std::vector<ResponseScale> scales_;
  std::vector<double> means_;
  // The signal in hand.
  const double *first_signal_ = nullptr, *y_ = nullptr;
  const T* pending_ = nullptr;  // the Gram column that the correlations have yet to see
  ResponseScale scale_;
  VectorXd residual_, coefs_, step_;
  double residual_norm_ = 0, noise_ = 0;
  Index measured_size_ = -1;
};

}  // namespace sparsepath
