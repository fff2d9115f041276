// OMP on one signal from its correlations and Gram columns, in the precision T. It pauses for each
// Gram column, so that many signals can share the product that gives them theirs.
//
// Gram arithmetic loses digits to cancellation. Whatever that leaves in doubt goes to a judge:
// ColumnJudge, which has X to look at, or GramJudge, which has not. If the judge cannot decide
// either, the pursuit ends with the reason kPrecision. A judge has these members:
//
//   rounding(), y_norm()     the relative error of a correlation, and what it is relative to
//   most_amplification()     the worst conditioning to work with
//   floor(factor)            a correlation that is no larger may be zero
//   residual_doubt(factor)   how far |y|^2 - |z|^2 must be from a limit to be trusted
//   noise_doubt(factor)      the same for a correlation
//   measure(factor, stop)    the residual, where that is not far enough
//   settle(...)              the pick, where the leader is not clear
//   skips(...), refused(...) what to make of an included or picked column that cannot be appended
//   conclude(factor, fit)    the model
#pragma once

#include "sparsepath/design/response.hpp"
#include "sparsepath/model/results.hpp"
#include "sparsepath/model/stop_rule.hpp"
#include "sparsepath/model/tie_rule.hpp"
#include "sparsepath/solvers/gram/correlations.hpp"

namespace sparsepath {

// One signal in standard form. Its arrays outlive the pursuit.
template <class T>
struct GramSignal {
  T* correlations;  // U'y, which is overwritten
  const ColumnTerms<T>* terms;
  const double* inverse_norms;  // of the caller's columns; 0 for a dead one
  ResponseScale scale;          // its norm is NaN if unknown
};

// A judge's answers. Either may end the pursuit.
struct JudgedResidual {
  double norm;
  std::optional<StopReason> end;
};
struct JudgedPick {
  Index column = -1;
  StopReason end = StopReason::kPrecision;  // if there is no column
};

template <class T, class Judge>
class GramPursuit {
 public:
  static constexpr Index kDone = -1;

  GramPursuit(Index features, const Model& model, Rule rule)
      : judge(model), model_(model), features_(features), state_(features, rule, model.positive) {}

  Judge judge;  // is shown each signal before start()

  // start() and resume() return the column whose Gram column resume() needs, or kDone.
  Index start(const GramSignal<T>& signal, const Limits& limits) {
    signal_ = signal;
    stop_ = StopRule(limits, signal.scale.unit, features_);
    stop_.require_room_for(model_.include);
    state_.start(signal.correlations, *signal.terms, judge.rounding(), judge.y_norm());
    size_ = 0;
    return stops() ? kDone : resume(nullptr);
  }

  Index resume(const T* gram_column) {
    const Leader leader = state_.update(gram_column);
    while (size_ < length(model_.include)) {
      const Index column = model_.include[size_++];
      const double squared_pivot =
          state_.propose(column, signal_.inverse_norms[column] > 0 ? 1 : 0);
      const bool appended = state_.append(column, squared_pivot, judge.most_amplification());
      if (!appended && !judge.skips(squared_pivot, factor())) return finish(StopReason::kPrecision);
      if (stops()) return kDone;
      if (appended) return column;
    }
    if (stop_.has_noise_rule()) {
      const double excess = state_.largest_correlation(leader) - stop_.correlation;
      const double doubt = judge.noise_doubt(factor());
      if (excess <= -doubt) return finish(StopReason::kNoiseStd);
      if (excess <= doubt) return finish(StopReason::kPrecision);
    }
    const bool clear = leader.clear && state_.magnitude(leader.column) > judge.floor(factor());
    const JudgedPick pick = clear ? JudgedPick{leader.column} : judge.settle(state_, leader, stop_);
    if (pick.column < 0) return finish(pick.end);
    const double squared_pivot = state_.propose(pick.column, 1);
    if (!state_.append(pick.column, squared_pivot, judge.most_amplification()))
      return finish(judge.refused(squared_pivot, factor(), stop_));
    ++size_;
    if (model_.positive && !stays_positive()) return finish(StopReason::kPrecision);
    return stops() ? kDone : pick.column;
  }

  const GramCorrelations<T>& state() const { return state_; }

  // Returns false if the judge does not vouch for the model.
  bool write(Fit& fit) {
    const Index k = factor().size();
    fit.stop_reason = reason_;
    fit.selected.assign(factor().columns(), factor().columns() + k);
    fit.coef.resize(k);
    fit.intercept.resize(1);
    if (!judge.conclude(factor(), fit)) return false;
    fit.support.resize(k);
    Index kept = 0;
    for (Index i = 0; i < k; ++i) {
      if (fit.coef[i] == 0) continue;
      const Index column = fit.support[kept] = fit.selected[i];
      fit.coef[kept++] = fit.coef[i] * (signal_.scale.unit * signal_.inverse_norms[column]);
    }
    fit.support.resize(kept);
    fit.coef.resize(kept);
    fit.residual_norm *= signal_.scale.unit;
    return true;
  }

 private:
  const GramFactor<T>& factor() const { return state_.factor(); }

  Index finish(StopReason reason) {
    reason_ = reason;
    return kDone;
  }

  bool stops() {
    if (size_ < length(model_.include)) return false;
    double squares = signal_.scale.norm * signal_.scale.norm - factor().explained();
    if (signal_.terms->ridged() && stop_.residual >= 0) squares -= factor().penalty(coefs().data());
    const double doubt = judge.residual_doubt(factor()), limit = std::max(stop_.residual, 0.0);
    // Clear of the limit, only the side matters.
    const JudgedResidual residual = squares - doubt > limit * limit ? JudgedResidual{kInfinity, {}}
                                    : squares + doubt < limit * limit
                                        ? JudgedResidual{limit, {}}
                                        : judge.measure(factor(), stop_);
    const auto rule = stop_.reached({size_, residual.norm});
    if (rule || residual.end) finish(rule ? *rule : *residual.end);
    return rule || residual.end;
  }

  Eigen::Map<VectorXd> coefs() {
    auto coefs = coefs_.vector(factor().size());
    factor().solve(coefs.data());
    return coefs;
  }
  // The plain fit is the constrained one for as long as it is positive.
  bool stays_positive() { return coefs().tail(size_ - length(model_.include)).minCoeff() > 0; }

  const Model& model_;
  Index features_, size_ = 0;  // the size counts included columns that were skipped
  GramCorrelations<T> state_;
  GramSignal<T> signal_{};
  StopRule stop_;
  StopReason reason_ = StopReason::kPrecision;
  Scratch coefs_;
};

}  // namespace sparsepath
