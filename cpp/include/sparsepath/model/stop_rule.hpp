// When a solve ends, and under which name. If several rules hold at one point, the first of these
// is named: max_residual_norm, n_nonzero_coefs, max_steps, t_max, noise_std, the natural end.
// The noise rule is the last of the options because only it needs a product with X.
#pragma once

#include "sparsepath/model/options.hpp"

namespace sparsepath {

// A solver's current point. What is left out meets no rule.
struct Progress {
  Index size = -1;  // what n_nonzero_coefs counts
  double residual_norm = kInfinity;
  Index steps = -1;
  double time = -1;  // the caller's
};

// The limits in the units of a standardised problem, with absent ones out of reach.
struct StopRule {
  StopRule() = default;
  StopRule(const Limits& limits, double response_unit, Index features)
      : nonzeros(limits.n_nonzero_coefs.value_or(kNever)),
        steps(limits.max_steps.value_or(kNever)),
        time(limits.t_max.value_or(kInfinity)) {
    limits.check();
    // A residual that meets its limit exactly must still do so after this division.
    if (limits.max_residual_norm)
      residual = *limits.max_residual_norm / response_unit * (1 + 4 * kEpsilon);
    // With log 1 = 0, a single column would be admitted on any noise.
    const auto p = static_cast<double>(std::max<Index>(features, 2));
    if (limits.noise_std)
      correlation = 2 * *limits.noise_std / response_unit * std::sqrt(std::log(p));
  }

  void require_room_for(const Indices& included) const {
    require(nonzeros >= length(included),
            "n_nonzero_coefs counts the included columns, so it cannot be below their number");
  }

  // The rules that need nothing but the point itself.
  std::optional<StopReason> reached(const Progress& point) const {
    if (point.residual_norm <= residual) return StopReason::kMaxResidualNorm;
    if (point.size >= nonzeros) return StopReason::kNonzeroCoefs;
    if (point.steps >= steps) return StopReason::kMaxSteps;
    if (point.time >= time) return StopReason::kTMax;
    return std::nullopt;
  }

  // All the rules. within_noise() says whether no score is above `correlation`, and is called only
  // if that decides.
  template <class WithinNoise>
  std::optional<StopReason> reached(const Progress& point, const WithinNoise& within_noise) const {
    if (const auto reason = reached(point)) return reason;
    if (has_noise_rule() && within_noise()) return StopReason::kNoiseStd;
    return std::nullopt;
  }

  bool has_noise_rule() const { return correlation >= 0; }

  // With nothing left to correlate the noise rule holds too, if there is one.
  StopReason natural_end(bool exact_fit) const {
    if (has_noise_rule()) return StopReason::kNoiseStd;
    return exact_fit ? StopReason::kExactFit : StopReason::kNoCorrelation;
  }

  Index nonzeros = kNever, steps = kNever;
  double residual = -1, correlation = -1, time = kInfinity;
};

}  // namespace sparsepath
