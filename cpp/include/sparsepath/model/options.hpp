// What a caller may ask of a solve. All values are in the caller's units.
#pragma once

#include <cmath>
#include <optional>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

enum class StopReason : std::uint8_t {
  kNonzeroCoefs,
  kMaxResidualNorm,
  kNoiseStd,
  kTMax,
  kMaxSteps,
  kTimes,
  kExactFit,
  kNoCorrelation,
  kPrecision,
  kSeparable,
  kUnreachable,
  kConverged,
  kStalled,
};

inline constexpr Index kNever = std::numeric_limits<Index>::max();

// Stopping rules. The first one reached wins.
struct Limits {
  std::optional<Index> n_nonzero_coefs;     // included columns count
  std::optional<double> max_residual_norm;  // stop once |r| <= this
  std::optional<double> noise_std;          // stop once no column stands out from such noise
  std::optional<double> t_max;
  std::optional<Index> max_steps;

  // A bound on the steps of a solver that adds one column at each.
  Index most_steps() const {
    return std::min(n_nonzero_coefs.value_or(kNever), max_steps.value_or(kNever));
  }
  // Whether one of the rules holds at a point that only the solve can find.
  bool depend_on_data() const { return n_nonzero_coefs || max_residual_norm || noise_std; }

  void check() const {
    require(n_nonzero_coefs.value_or(0) >= 0, "n_nonzero_coefs must be at least 0");
    require(max_residual_norm.value_or(0) >= 0, "max_residual_norm must be at least 0");
    require(noise_std.value_or(0) >= 0, "noise_std must be at least 0");
    require(t_max.value_or(0) >= 0, "t_max must be at least 0");
    require(max_steps.value_or(0) >= 0, "max_steps must be at least 0");
  }
};

// Stopping rules for a batch: those of `common`, except where there is one for each signal.
struct BatchLimits {
  Limits common;
  const std::int64_t* n_nonzero_coefs = nullptr;
  const double* max_residual_norm = nullptr;
  const double* noise_std = nullptr;

  Limits of(Index signal) const {
    Limits limits = common;
    if (n_nonzero_coefs != nullptr) limits.n_nonzero_coefs = n_nonzero_coefs[signal];
    if (max_residual_norm != nullptr) limits.max_residual_norm = max_residual_norm[signal];
    if (noise_std != nullptr) limits.noise_std = noise_std[signal];
    return limits;
  }
};

// Which LASSO point is wanted: give alpha or max_residual_norm.
struct LassoOptions {
  std::optional<double> alpha{};              // minimise |r|^2 / 2n + alpha |b|_1
  std::optional<double> max_residual_norm{};  // minimise |b|_1 with |r| at most this
  double tol = 1e-6;                          // the relative duality gap that is good enough
  std::optional<Index> max_steps{};           // knots of the homotopy, or iterations
  // For a batch, either may instead be given for each signal.
  const double* alphas = nullptr;
  const double* max_residual_norms = nullptr;

  LassoOptions of(Index signal) const {
    return {alphas != nullptr ? alphas[signal] : alpha,
            max_residual_norms != nullptr ? max_residual_norms[signal] : max_residual_norm, tol,
            max_steps};
  }

  void check() const {
    require(alpha.has_value() != max_residual_norm.has_value(),
            "lasso needs alpha or max_residual_norm, and not both");
    require(alpha.value_or(0) >= 0 && alpha.value_or(0) < kInfinity,
            "alpha must be finite and at least 0");
    require(max_residual_norm.value_or(0) >= 0, "max_residual_norm must be at least 0");
    require(tol > 0 && tol < 1, "tol must lie between 0 and 1");
    require(max_steps.value_or(0) >= 0, "max_steps must be at least 0");
  }
};

enum class Loss : std::uint8_t {
  kSquared,
  kLogistic,     // y holds 0 and 1
  kMultinomial,  // y holds class numbers 0, 1, ...
  kPoisson,      // y holds counts
  kCox,          // y holds times, and in a second column 1 for an event or 0; centre the design
  kHuber,
};

// Which models are allowed, and how they are scored.
struct Model {
  Indices include;  // always in, with either sign and no penalty
  Indices exclude;  // never in
  bool positive = false;
  Indices groups;  // a label 0, 1, ... for each column, or empty
  Loss loss = Loss::kSquared;
  double response_epsilon = kEpsilon;  // the precision that y was stored in
  // Adds ridge |b|^2 / 2 to the mean loss, for the scaled columns' b. Included columns are spared.
  double ridge = 0;
  // Divides a score: one for each column, or for each group. If empty, 1 or sqrt(the group's size).
  VectorXd penalty_factor{};
  MatrixXd offset{};  // added to the linear predictor: a column for each output, or empty
  std::optional<double> huber_delta{};  // default: 1.345 robust_noise_std()
};

enum class Rule : std::uint8_t {
  kOmp,  // the column most correlated with the residual
  kOls,  // the column that lowers the residual most
};

// Whatever is left out comes from the data.
struct BregmanOptions {
  std::optional<double> kappa;  // default: 10 |X'y|_inf / max_j |x_j|^2
  std::vector<double> steps;  // one, or one for each iteration; default: follows the active columns
  std::vector<double> times;  // to record, ascending; default: 100, evenly spaced in log t
};

}  // namespace sparsepath
