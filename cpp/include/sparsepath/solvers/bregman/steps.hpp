// The iteration's default step, which follows the curvature L of the loss on the active columns:
// step kappa L is kept at 1 or a little below, which is half of what is stable.
#pragma once

#include <random>

#include "sparsepath/linalg/lanczos.hpp"
#include "sparsepath/solvers/bregman/run.hpp"

namespace sparsepath {

class DefaultStep {
 public:
  explicit DefaultStep(BregmanRun& run) : run_(run), state_(run.state()) {}

  // The longest step that is safe now, and that is a small share of the time so far. All in the
  // caller's units. With squared loss the curvature changes only with the support.
  double at(double time, bool support_changed) {
    // Whole products make a measurement dear, so there it waits for the support to double.
    const Index active = length(state_.active);
    const bool stale = support_changed && (!run_.matrix_free() || active > 2 * measured_on_);
    if (time == 0 || stale || !run_.problem().squared()) {
      stable_ = stable_step();
      measured_on_ = active;
    }
    return rung_below(std::min(stable_, std::max(time, run_.first_entry()) / kStepsInTime));
  }
  double stable() const { return stable_; }
  double shorter_than(double step) const { return rung_below(step * 0.8); }

  // Whether the last step went past the least loss on its line, by more than rounding. If not, the
  // loss, which is convex, has fallen. So a step that admits too many columns is found here.
  bool overshot() {
    const double slope = run_.dynamics().slope_left();
    if (slope >= 0) return false;
    const double rounding =
        run_.problem().rounding() * (run_.problem().scale().norm + run_.dynamics().coef_norm());
    // Its rounding is that of the gradient, times the length of the step.
    const double moved =
        (state_.score_scales.col(0).asDiagonal() * (state_.x - state_.previous_x)).lpNorm<1>() +
        run_.dynamics().unshrunk_change();
    // A move that is only the rounding of z would be there however short the step.
    const double grain = tolerance::kSameKnot * state_.kappa *
                         (state_.score_scales.col(0).asDiagonal() * state_.z).lpNorm<1>();
    return !(moved <= grain || -slope <= rounding * (moved + rounding));
  }

 private:
  static constexpr double kStepsInTime = 64, kRungsInOctave = 4;
  static constexpr Index kLanczosSteps = 6;

  // Steps come from a ladder, so that they form long runs and rounding does not change them. Its
  // rungs are irrational multiples of 1 / kappa, so no iterate falls exactly on the first entry.
  double rung_below(double step) const {
    const double base =
        1 / (state_.kappa * run_.problem().time_unit() * run_.problem().response().stiffness);
    const double rung = std::floor(kRungsInOctave * std::log2(step / base) - 0.5) + 0.5;
    return base * std::exp2(rung / kRungsInOctave);
  }

  double stable_step() {
    Problem& problem = run_.problem();
    double curvature = largest_curvature();
    if (state_.active.empty()) {  // that of the column to come
      const double bound = run_.dynamics().curvature_bound();
      curvature = std::max(curvature, bound * std::pow(run_.start().first_length, 2));
    }
    return 1 / (state_.kappa * curvature * problem.time_unit());
  }

  // A short Lanczos run, from a vector that depends on the columns and not on their order.
  double largest_curvature() {
    const Index active = length(state_.active), m = state_.x.cols();
    const Index rows = active + run_.dynamics().unshrunk_rows();
    if (rows == 0) return 0;
    auto start = start_.vector(rows * m);
    for (Index i = 0; i < start.size(); ++i) {
      const Index k = i % rows,
                  name = k < active ? state_.columns[state_.active[k]] : active - k - 1;
      const Index entry = name * m + i / rows;
      const double scattered = std::pow(static_cast<double>(entry), 2) * kGoldenRatio;
      start[i] = scattered - std::floor(scattered) - 0.4;
    }
    const auto apply = [&](const ConstVector& in, Eigen::Ref<VectorXd> out) {
      Eigen::Map<MatrixXd> product(out.data(), rows, m);
      run_.dynamics().apply_hessian(Eigen::Map<const MatrixXd>(in.data(), rows, m), product);
    };
    lanczos_.run(apply, start, kLanczosSteps);
    return lanczos_.value(lanczos_.steps() - 1);
  }

  static constexpr double kGoldenRatio = 0.6180339887498949;
  BregmanRun& run_;
  const BregmanState& state_;
  Lanczos lanczos_;
  Scratch start_;
  double stable_ = 0;
  Index measured_on_ = 0;
};

// A caller's step that is stable whichever columns are active, to name in an error: half the
// largest, which leaves room for a short Lanczos run's underestimate of |X|_2^2.
inline double safe_step(Problem& problem, double callers_kappa) {
  const Design& design = problem.design();
  // Only squared loss has the included columns projected out.
  VectorXd score_scales =
      (problem.score_scales().array() > 0).select(problem.original().score_scales(), 0);
  if (!problem.squared())
    score_scales(problem.included()) = design.score_scales()(problem.included());
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): the answer must repeat
  VectorXd coefs(problem.cols()), fitted(problem.rows());
  for (double& entry : coefs) entry = static_cast<double>(random()) / std::minstd_rand::max() - 0.5;
  Design::Workspace space;
  Lanczos lanczos;
  lanczos.run(
      [&](const ConstVector& in, Eigen::Ref<VectorXd> out) {
        out = score_scales.cwiseProduct(in);
        design.multiply(out, fitted, space, problem.runtime());
        problem.project(fitted);
        problem.project(fitted);  // little of it may have been left
        design.correlate(fitted, out, space, problem.runtime());
        out.array() *= score_scales.array();
      },
      coefs, 12);
  double curvature = lanczos.value(lanczos.steps() - 1);
  if (!problem.squared()) {
    const auto loss = problem.make_loss();
    loss->evaluate(MatrixXd::Zero(problem.rows(), problem.outputs()));
    curvature = std::max(curvature, design.centred() ? 1.0 : 0.0) * loss->curvature_bound();
  }
  const double norm = problem.original().largest_scaled_norm();
  return problem.original().samples() / norm / (callers_kappa * norm) / curvature;
}

}  // namespace sparsepath
