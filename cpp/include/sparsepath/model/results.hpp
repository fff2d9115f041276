// What solvers return, in the caller's units. A model has `outputs` coefficients for each column:
// one, or one for each class or jointly fitted signal. A complex column j appears as 2j and 2j + 1.
#pragma once

#include "sparsepath/model/options.hpp"
#include "sparsepath/runtime/runtime.hpp"

namespace sparsepath {

// One model.
struct Point {
  Indices support;                // in order of entry
  std::vector<double> coef;       // support by outputs, row by row
  std::vector<double> intercept;  // one for each output; real and imaginary part if complex
  double residual_norm = 0;       // the root of the deviance, for a loss other than squared

  Index outputs() const { return support.empty() ? 1 : length(coef) / length(support); }

  // The coefficients of one output as a dense vector.
  VectorXd dense(Index features, Index output = 0) const {
    VectorXd all = VectorXd::Zero(features);
    for (Index k = 0; k < length(support); ++k) all[support[k]] = coef[k * outputs() + output];
    return all;
  }
};

struct Fit : Point {
  Indices selected;  // every column picked, in order
  StopReason stop_reason = StopReason::kExactFit;
  double gap = std::numeric_limits<double>::quiet_NaN();  // lasso: the relative duality gap
  Work work;
};

// A matrix in compressed sparse column form, with sorted rows.
template <class T>
struct SparseColumns {
  std::vector<std::int64_t> starts{0};
  std::vector<std::int32_t> rows;
  std::vector<T> values;

  void close_column() { starts.push_back(length(rows)); }
  void truncate(Index columns) {
    starts.resize(columns + 1);
    rows.resize(starts.back());
    values.resize(starts.back());
  }
  VectorXd dense(Index size, Index column) const {
    VectorXd all = VectorXd::Zero(size);
    for (auto k = starts[column]; k < starts[column + 1]; ++k) all[rows[k]] = values[k];
    return all;
  }
};

struct Event {
  double time;
  Index column;
  bool entered;
};

struct Path {
  std::vector<double> t;
  SparseColumns<double> coef;  // point k is in columns k * outputs and on
  std::vector<double> intercept, residual_norm;
  std::vector<Event> events;
  Indices selected;  // OMP: every column picked, in order
  Indices picks;     // OMP: how many of them each point has
  Index outputs = 1;
  StopReason stop_reason = StopReason::kExactFit;
  bool complete = false;  // the last point holds for ever
  Work work;
};

// Enough to continue from any recorded point without X, for squared loss. Between two points the
// support is fixed, so only the Gram block of the columns that were ever active matters.
struct BregmanReplay {
  Indices columns;  // the ever active ones; the rest is in their order
  Indices included;
  MatrixXd gram;
  VectorXd targets;
  VectorXd bounds;               // the penalty factors
  VectorXd coefficient_units;    // the caller's coefficient for a unit of x
  MatrixXd side_effects;         // of a unit of x: on each included coefficient, then the intercept
  SparseColumns<double> states;  // x at each point, with an entry for each column active from there
  double kappa = 0, time_unit = 0, response_unit = 0;
};

// The steps of the Bregman iteration, in runs: counts[i] steps of sizes[i].
struct StepRuns {
  std::vector<double> sizes;
  Indices counts;

  void append(double size, double count) {
    sizes.push_back(size);
    counts.push_back(static_cast<Index>(count));
  }
};

struct BregmanPath {
  Path path;
  SparseColumns<double> means;  // the temporal mean at each point
  BregmanReplay replay;
  // As resolved, in the caller's units. t_max is infinite if the path had no horizon.
  double kappa = 0, t_max = 0;
  StepRuns steps;
};

// A compressed sparse column matrix (p by m) with sorted rows, and each signal's picks in order.
template <class T>
struct Codes {
  Buffer<std::int64_t> starts, pick_starts;
  Buffer<std::int32_t> rows, picks;
  Buffer<T> values;
  Buffer<double> intercept, residual_norm;  // the intercept has two parts for a complex X
  Buffer<double> gap;                       // empty but for lasso
  Buffer<std::uint8_t> stop_reason;
  Work work;
};

// A dictionary while it is being learned. Set the first atoms, and leave the rest to k_svd_step().
struct DictionaryState {
  MatrixXd atoms;  // one in each column, of norm 1 after the first step
  Index signals_seen = 0;
  double scale = 0;    // signals are divided by the largest entry of the first batch
  VectorXd inertia{};  // each atom's sum of squared coefficients, with old batches fading
  // Since dead atoms were last replaced.
  Index recent_signals = 0;
  VectorXd recent_uses{}, recent_energy{};
};

}  // namespace sparsepath
