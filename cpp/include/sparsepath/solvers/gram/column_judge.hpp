// Settles the doubts of Gram arithmetic from the columns of X, in double. It vouches only for what
// the direct solver would also find. The rest it declines, and the direct solver takes the signal.
#pragma once

#include "sparsepath/linalg/kernels.hpp"
#include "sparsepath/solvers/gram/pursuit.hpp"

namespace sparsepath {

// A standardised real signal, and the design that it is coded against.
struct Observation {
  const Design* design;
  const double* columns;  // the design's unit columns, if they are at hand
  const double* y;
  ResponseScale scale;
  double mean;

  // Standardises y in place.
  static Observation of(const Design& design, const double* columns, double* y) {
    double means[2];
    const ResponseScale scale = standardise(design, {y, design.rows(), 1}, means);
    return {&design, columns, y, scale, means[0]};
  }
};

template <class T>
class ColumnJudge {
 public:
  explicit ColumnJudge(const Model& model) : model_(model) {}

  // `polish` refines even a solution that is well conditioned.
  void look_at(const Observation& seen, Runtime& runtime, bool polish) {
    if (residual_.size() != seen.design->rows()) {
      residual_.resize(seen.design->rows());
      rounding_ = tolerance::of_sum(residual_.size(), std::numeric_limits<T>::epsilon());
    }
    seen_ = seen;
    runtime_ = &runtime;
    polish_ = polish;
    measured_size_ = -1;
    data_floor_ = design().matrix().traits().epsilon * y_norm();
    // Above the square of any residual that the data's rounding could explain, up to 200 columns.
    data_doubt_ = std::pow(8 * seen.scale.noise(model_.response_epsilon, 0, 4 * y_norm()), 2);
  }

  double rounding() const { return rounding_; }
  double y_norm() const { return seen_.scale.norm; }
  double most_amplification() const { return 1 / kTrust.smallest_pivot; }
  double floor(const GramFactor<T>& /*factor*/) const { return data_floor_; }
  double residual_doubt(const GramFactor<T>& factor) const {
    return factor.residual_error() + data_doubt_ * factor.amplification();
  }
  double noise_doubt(const GramFactor<T>& factor) const { return factor.correlation_error(); }
  bool skips(double /*squared_pivot*/, const GramFactor<T>& /*factor*/) const { return false; }
  StopReason refused(double /*squared_pivot*/, const GramFactor<T>& /*factor*/,
                     const StopRule& /*stop*/) const {
    return StopReason::kPrecision;
  }

  // An exact fit is told as LeastSquares tells it.
  JudgedResidual measure(const GramFactor<T>& factor, const StopRule& stop) {
    refit(factor, false);
    if (left_ > arithmetic_noise_ + data_noise_) return {residual_norm_, {}};
    const bool moot = stop.reached({factor.size(), residual_norm_}).has_value();
    const bool exact =
        moot || left_ <= arithmetic_noise_ || (model_.ridge == 0 && !holds_signal(factor));
    return {residual_norm_, exact ? stop.natural_end(true) : StopReason::kPrecision};
  }

  // Scores the columns that cannot be told from the leader against the refined residual. Their
  // winner stands if it is the same for the narrowest and the widest ties that rounding allows.
  JudgedPick settle(const GramCorrelations<T>& state, const Leader& leader,
                    const StopRule& /*stop*/) {
    const GramFactor<T>& factor = state.factor();
    const double error = factor.correlation_error(), least = state.magnitude(leader.column) - error;
    if (state.ols() || delicate(factor) || leader.column >= design().cols() ||
        least <= 2 * error + data_floor_)
      return {};
    const double sure = least * state.score_factor(leader.column);
    if (sure == 0) return {};
    refit(factor, true);
    Index columns[kMostContenders], count = 0;
    double values[kMostContenders], factors[kMostContenders];
    for (Index j = 0; j < design().cols(); ++j) {
      if ((state.magnitude(j) + error) * state.score_factor(j) < sure) continue;
      if (count == kMostContenders) return {};
      columns[count] = j;
      factors[count] = state.score_factor(j);
      values[count++] = unit_column(j).dot(residual_);
    }
    // One refinement leaves the square of float's relative error, which is far below this.
    const TieRule widest{kSingle ? error / 100 : error};
    const TieRule narrowest{tolerance::of_sum(design().rows()) * y_norm() / 8};
    const Index winner = narrowest.winner({values, factors, count}, tied_);
    if (winner < 0 || winner != widest.winner({values, factors, count}, tied_)) return {};
    return {columns[winner]};
  }

  bool conclude(const GramFactor<T>& factor, Fit& fit) {
    if (fit.stop_reason == StopReason::kPrecision) return false;
    const Index k = factor.size();
    factor.solve(fit.coef.data());
    double squares = y_norm() * y_norm() - factor.explained(), noise = factor.first_order_error();
    if (model_.ridge > 0) squares -= factor.penalty(fit.coef.data());
    if (!polish_ && measured_size_ != k && !delicate(factor) &&
        factor.residual_error() <= kTrust.residual_share * squares) {
      fit.residual_norm = std::sqrt(squares);
    } else {
      if (polish_ || measured_size_ != k) refit(factor, polish_);
      std::copy_n(coefs_.data(), k, fit.coef.data());
      fit.residual_norm = residual_norm_;
      if (left_ <= arithmetic_noise_ + data_noise_)
        noise = std::max(noise, arithmetic_noise_ + data_noise_);
    }
    // The direct solver would drop a coefficient that is rounding, or a column that is.
    const double amplification = factor.amplification();
    const double least = 2 * noise * amplification;
    const double most = tolerance::kLargeCoefs * y_norm() * amplification;
    double magnification = 1;
    fit.intercept[0] = seen_.mean;
    for (Index i = 0; i < k; ++i) {
      if (!(std::abs(fit.coef[i]) > least && std::abs(fit.coef[i]) <= most)) return false;
      if (!design().centred()) continue;
      const Index j = factor.columns()[i];
      magnification = std::max(magnification, design().magnification(j));
      fit.intercept[0] -=
          fit.coef[i] * (seen_.scale.unit * design().inverse_norms()[j]) * design().mean(j);
    }
    return magnification * amplification <= tolerance::kLargestGramMagnification &&
           design().independence().holds(1 / amplification, magnification, 4 * amplification);
  }

 private:
  static constexpr bool kSingle = sizeof(T) < sizeof(double);
  static constexpr tolerance::GramTrust kTrust =
      kSingle ? tolerance::kFloatGram : tolerance::kDoubleGram;
  static constexpr Index kMostContenders = 16;

  const Design& design() const { return *seen_.design; }
  static bool delicate(const GramFactor<T>& factor) {
    return factor.amplification() * kTrust.unrefined_pivot >= 1;
  }
  Eigen::Map<VectorXd> unit_column(Index j) {
    auto column = column_.vector(design().rows());
    design().read(0, j, column);
    return column;
  }

  // The picked columns, as the kernels take them.
  auto picked_columns(const GramFactor<T>& factor) {
    const Index n = design().rows();
    auto copies = copies_.matrix(n, seen_.columns == nullptr ? factor.size() : 0);
    for (Index i = 0; i < copies.cols(); ++i) design().read(0, factor.columns()[i], copies.col(i));
    return [n, all = seen_.columns, own = copies.data(), picks = factor.columns()](Index l) {
      return PlainLine<double>{all != nullptr ? all + picks[l] * n : own + l * n};
    };
  }

  // The coefficients and the residual from the columns themselves, refined if that matters.
  void refit(const GramFactor<T>& factor, bool polish) {
    const Index k = factor.size(), n = design().rows();
    const auto line = picked_columns(factor);
    Eigen::Map<VectorXd> coefs(coefs_.reserve(k), k), step = step_.vector(k);
    factor.solve(coefs.data());
    const double small = factor.residual_error() / (y_norm() * tolerance::kUnrefinedShare);
    const int usual_rounds = polish || delicate(factor) ? 1 : 0;
    for (int round = 0;; ++round) {
      combinations(line, k, n, reading(coefs), 1, writing(residual_));
      residual_ = Eigen::Map<const VectorXd>(seen_.y, n) - residual_;
      residual_norm_ = residual_.norm();
      if (round >= (residual_norm_ < small ? (kSingle ? 2 : 1) : usual_rounds)) break;
      dots(line, k, n, reading(residual_), 1, writing(step));
      for (Index i = 0; i < k; ++i) step[i] -= factor.ridge(i) * coefs[i];
      factor.forward(step.data());
      factor.backward(step.data());
      coefs += step;
    }
    measured_size_ = k;
    left_ = std::sqrt(residual_norm_ * residual_norm_ + factor.penalty(coefs.data()));
    arithmetic_noise_ = tolerance::of_sum(n) * tolerance::size_of_terms(y_norm(), coefs.norm());
    data_noise_ = seen_.scale.noise(model_.response_epsilon, k, coefs.norm());
  }

  // For a residual that the data's rounding could explain: whether its best column says otherwise.
  bool holds_signal(const GramFactor<T>& factor) {
    const Index k = factor.size(), n = design().rows();
    auto correlations = step_.vector(design().cols());
    design().correlate(residual_, correlations, space_, *runtime_);
    if (model_.positive) correlations = correlations.cwiseMax(0);
    for (const Index j : model_.exclude) correlations[j] = 0;
    Index best = 0;
    const double largest = correlations.cwiseAbs().maxCoeff(&best);
    const auto column = unit_column(best);
    auto row = step_.vector(k);
    dots(picked_columns(factor), k, n, reading(column), 1, writing(row));
    factor.forward(row.data());
    const double squared_pivot = 1 - row.squaredNorm();
    return squared_pivot <= factor.distance_error() ||
           tolerance::stands_out(largest / std::sqrt(squared_pivot), column, residual_,
                                 design().spare_share(k + (design().centred() ? 1 : 0)),
                                 design().cols());
  }

  const Model& model_;
  Observation seen_{};
  Runtime* runtime_ = nullptr;
  bool polish_ = false;
  double rounding_ = 0, data_floor_ = 0, data_doubt_ = 0;
  // The last refit.
  Index measured_size_ = -1;
  VectorXd residual_;
  Buffer<double> coefs_;
  double residual_norm_ = 0, left_ = 0;  // the latter counts the rows of the ridge too
  double arithmetic_noise_ = 0, data_noise_ = 0;

  Scratch step_, column_, copies_;
  Design::Workspace space_;
  Indices tied_;
};

// A Gram pursuit that X stands behind.
template <class T>
using CheckedPursuit = GramPursuit<T, ColumnJudge<T>>;

template <class T>
Index start_checked(CheckedPursuit<T>& pursuit, const Observation& seen, T* correlations,
                    const ColumnTerms<T>& terms, const Limits& limits, Runtime& runtime,
                    bool polish = false) {
  pursuit.judge.look_at(seen, runtime, polish);
  return pursuit.start({correlations, &terms, seen.design->inverse_norms().data(), seen.scale},
                       limits);
}

}  // namespace sparsepath
