// Dictionary learning by K-SVD (Aharon, Elad and Bruckstein), a batch of signals at a time.
//
// The batch is coded by OMP. Then each atom d, with its coefficients g, is fitted to E = R + d g',
// the error of the signals that use it, by one step of the power method (Rubinstein, Zibulevsky and
// Elad): d <- E g, normalised, and g <- E'd. Here E g = |g|^2 d + R g. Earlier batches add their
// |g|^2 to the first term, which holds the atom back.
#pragma once

#include <numeric>

#include "sparsepath/design/dense_matrix.hpp"
#include "sparsepath/solvers.hpp"

namespace sparsepath {

namespace detail {

class KSvdStep {
 public:
  // `signals` are turned into their residuals.
  KSvdStep(DictionaryState& state, MatrixXd& signals, const Codes<double>& codes)
      : state_(state), residuals_(signals), starts_(state.atoms.cols() + 1) {
    const Index count = codes.starts[signals.cols()];
    for (Index k = 0; k < count; ++k) ++starts_[codes.rows[k] + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    uses_.resize(count);
    Indices next = starts_;
    for (Index signal = 0; signal < signals.cols(); ++signal) {
      for (Index k = codes.starts[signal]; k < codes.starts[signal + 1]; ++k) {
        uses_[next[codes.rows[k]]++] = {signal, codes.values[k]};
        residuals_.col(signal) -= codes.values[k] * state.atoms.col(codes.rows[k]);
      }
    }
  }

  void update_atom(Index j) {
    if (starts_[j] == starts_[j + 1]) return;
    auto atom = state_.atoms.col(j);
    double energy = 0;
    fresh_.setZero(atom.size());
    for (Index k = starts_[j]; k < starts_[j + 1]; ++k) {
      energy += uses_[k].coef * uses_[k].coef;
      fresh_ += uses_[k].coef * residuals_.col(uses_[k].signal);
    }
    state_.inertia[j] += energy;
    state_.recent_energy[j] += energy;
    state_.recent_uses[j] += static_cast<double>(starts_[j + 1] - starts_[j]);
    require(std::isfinite(state_.inertia[j]), "these signals are too much larger than the first");
    if (!std::isnormal(state_.inertia[j])) return;
    fresh_ = (atom + kOverRelaxation * (fresh_ / state_.inertia[j])).normalized();
    const double overlap = fresh_.dot(atom);
    for (Index k = starts_[j]; k < starts_[j + 1]; ++k) {
      auto residual = residuals_.col(uses_[k].signal);
      const double coef = residual.dot(fresh_) + uses_[k].coef * overlap;
      residual += uses_[k].coef * atom - coef * fresh_;
    }
    atom = fresh_;
  }

  // An atom is dead if it copies another, or if it is rarely used and explains less than the worst
  // residual would. The worst residuals take those places.
  void replace_dead_atoms() {
    MatrixXd& atoms = state_.atoms;
    const VectorXd errors = residuals_.colwise().squaredNorm();
    Indices worst(errors.size());
    std::iota(worst.begin(), worst.end(), 0);
    std::stable_sort(worst.begin(), worst.end(),
                     [&](Index a, Index b) { return errors[a] > errors[b]; });
    const double rare = kRareShare * state_.recent_uses.mean();
    const double rounding = std::pow(tolerance::kConverged, 2) * state_.recent_energy.sum();
    VectorXd overlaps(atoms.cols());
    for (Index j = 0, next = 0; j < atoms.cols() && next < length(worst); ++j) {
      const double error = errors[worst[next]];
      if (error <= rounding) break;
      dots(ColumnLines<double>{reading(atoms)}, j, atoms.rows(), reading(atoms.col(j)), 1,
           writing(overlaps));
      const bool copy = j > 0 && overlaps.head(j).cwiseAbs().maxCoeff() > kCopyCosine;
      const bool idle = state_.recent_uses[j] <= rare && state_.recent_energy[j] < 2 * error;
      if (!copy && !idle) continue;
      atoms.col(j) = residuals_.col(worst[next++]) / std::sqrt(error);
      state_.inertia[j] = 0;
    }
    state_.recent_uses.setZero();
    state_.recent_energy.setZero();
    state_.recent_signals = 0;
  }

 private:
  // The codes follow the atoms, so a longer step than the power method's, but below 2, gets there
  // in about half as many rounds.
  static constexpr double kOverRelaxation = 1.7;
  static constexpr double kRareShare = 0.3, kCopyCosine = 0.98;

  struct Use {
    Index signal;
    double coef;
  };

  DictionaryState& state_;
  MatrixXd& residuals_;
  Indices starts_;         // of each atom's uses
  std::vector<Use> uses_;  // the codes, by atom
  VectorXd fresh_;
};

}  // namespace detail

SPARSEPATH_DEFINITION void k_svd_step(DictionaryState& state, MatrixXd signals, Limits limits,
                                      Runtime& runtime, Index total_signals) {
  const Index p = state.atoms.cols(), m = signals.cols();
  require(p > 0 && m > 0 && signals.rows() == state.atoms.rows(),
          "learning needs atoms, and signals as long as they are");
  if (!signals.allFinite()) throw NonFiniteInput("Y");
  if (state.signals_seen == 0) {
    for (Index j = 0; j < p; ++j) state.atoms.col(j) /= safe_norm(state.atoms.col(j));
    require(state.atoms.allFinite(), "each first atom must be finite, and not zero");
    state.inertia = state.recent_uses = state.recent_energy = VectorXd::Zero(p);
  }
  require(
      state.inertia.size() == p && state.recent_uses.size() == p && state.recent_energy.size() == p,
      "the number of atoms cannot change");
  if (state.scale == 0) state.scale = signals.cwiseAbs().maxCoeff();
  if (state.scale > 0) {
    signals /= state.scale;
    if (limits.max_residual_norm) *limits.max_residual_norm /= state.scale;
    if (limits.noise_std) *limits.noise_std /= state.scale;
  }

  // Atoms are judged on 8 signals each. Beyond that, old signals are forgotten fast while the atoms
  // move far and slowly later, and no signal counts twice.
  const Index enough = std::min(8 * p, total_signals);
  const Index wanted = std::max(state.signals_seen / 16, enough - m);
  const auto remembered =
      static_cast<double>(std::max<Index>(0, std::min(wanted, total_signals - m)));
  state.inertia *= remembered / (remembered + static_cast<double>(m));
  state.signals_seen += m;
  state.recent_signals += m;

  const DenseMatrix<double> matrix(state.atoms);
  const Design design(matrix, {}, runtime);
  detail::KSvdStep step(state, signals, omp_batch(design, signals_of(signals), {limits}, runtime));
  for (Index j = 0; j < p; ++j) {
    runtime.poll();
    step.update_atom(j);
  }
  if (state.recent_signals >= enough) step.replace_dead_atoms();
}

}  // namespace sparsepath
