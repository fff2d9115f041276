// OMP from G = X'X and X'y alone. With no X to refine against, cancellation limits what it can
// resolve, and it stops with kPrecision when that decides the matter.
#pragma once

#include "sparsepath/solvers.hpp"
#include "sparsepath/solvers/batch/codes.hpp"
#include "sparsepath/solvers/batch/gram_pursuit.hpp"

namespace sparsepath {

namespace detail {

// G scaled to a unit diagonal, and the gains that go with that.
struct GramScaling {
  explicit GramScaling(const GramData& data) : inverse_norms(data.features), gains(data.features) {
    for (Index j = 0; j < data.features; ++j) data.gram(j, j, gains.segment(j, 1));
    if (!gains.allFinite()) throw NonFiniteInput("G");
    require(gains.minCoeff() >= 0, "G is not a Gram matrix: its diagonal has a negative entry");
    gains = gains.cwiseSqrt();
    inverse_norms = (gains.array() > 0).select(gains.cwiseInverse(), 0);
    if (gains.maxCoeff() > 0) gains /= gains.maxCoeff();
    if (data.normalize) gains = (gains.array() > 0).cast<double>();
  }
  VectorXd inverse_norms, gains;
};

// The arithmetic is in double, so ties are narrow; what counts as zero follows the data's
// precision.
class GramOnlyCoder {
 public:
  GramOnlyCoder(const GramData& data, const GramScaling& scaling, const Model& model, Rule rule)
      : data_(data),
        scaling_(scaling),
        model_(model),
        padded_(round_up(data.features, GramPursuit<double>::kStrip)),
        correlations_(padded_),
        column_(padded_),
        pursuit_(data.features, rule, false, kRounding),
        raw_(data.features) {
    GramPursuit<double>::pad_gains(scaling.gains, model, gains_);
    std::fill_n(correlations_.data(), padded_, 0);
    std::fill_n(column_.data(), padded_, 0);
  }

  const Fit& code(Index signal, const Limits& limits, Runtime& runtime) {
    require(!limits.max_residual_norm || data_.y_squared_norms != nullptr,
            "max_residual_norm needs y_squared_norm");
    data_.correlations(0, signal, raw_);
    raw_.array() *= scaling_.inverse_norms.array();
    if (!std::isfinite((raw_ * 0).sum())) throw NonFiniteInput("Xy");
    // Without |y|, the largest correlation is the only scale there is.
    const double largest = raw_.cwiseAbs().maxCoeff();
    const bool known = data_.y_squared_norms != nullptr;
    const double norm = known ? std::sqrt(data_.y_squared_norms[signal]) : largest;
    require(largest <= norm * (1 + 1e-3), "y_squared_norm is too small to go with G and Xy");
    unit_ = norm > 0 ? norm : 1;
    for (Index j = 0; j < raw_.size(); ++j) correlations_[j] = raw_[j] / unit_;
    total_ = known ? (norm > 0 ? 1 : 0) : std::numeric_limits<double>::quiet_NaN();
    pursuit_.start(correlations_.data(), gains_.data(), known ? 1 : 2);
    fit_.stop_reason = pursue(StopRule(limits, unit_, data_.features), runtime);
    write();
    return fit_;
  }

 private:
  // The length of the sums behind G is unknown; this is tolerance::of_sum() for about 150 rows.
  static constexpr double kRounding = 16 * kEpsilon;

  double coarseness() const { return data_.epsilon / kEpsilon; }
  double floor() const { return std::max(2.0, coarseness() / 2) * pursuit_.radius(); }

  bool append(Index j) {
    const double squared_pivot = pursuit_.squared_pivot(j, 1);
    require(squared_pivot > -0.1, "G is not a Gram matrix: it is not positive semidefinite");
    if (squared_pivot < 1e-2 &&
        squared_pivot <= coarseness() * kRounding * (1 + pursuit_.squared_expansion()))
      return false;
    pursuit_.append(j, squared_pivot);
    pending_ = j;
    return true;
  }

  auto pick() {
    if (pending_ < 0) return pursuit_.pick(nullptr);
    data_.gram(0, pending_, raw_);
    const double factor = scaling_.inverse_norms[std::exchange(pending_, -1)];
    for (Index j = 0; j < raw_.size(); ++j)
      column_[j] = raw_[j] * scaling_.inverse_norms[j] * factor;
    return pursuit_.pick(column_.data());
  }

  StopReason pursue(const StopRule& limits, Runtime& runtime) {
    require(limits.nonzeros >= length(model_.include),
            "n_nonzero_coefs counts the included columns, so it cannot be below their number");
    pending_ = -1;
    for (const Index j : model_.include) {
      if (pending_ >= 0) pick();
      if (scaling_.gains[j] > 0) append(j);
    }
    const Index picks = limits.nonzeros - length(model_.include) + pursuit_.size();
    const double target = limits.residual >= 0 ? limits.residual * limits.residual : -1;
    while (true) {
      const double squares = total_ - pursuit_.explained();
      const double doubt = coarseness() * pursuit_.squared_radius();
      const bool eaten = total_ > 0 && squares <= doubt;
      if ((eaten ? doubt : squares) <= target) return StopReason::kMaxResidualNorm;
      if (pursuit_.size() >= picks) return StopReason::kNonzeroCoefs;
      if (pursuit_.size() % 32 == 31) runtime.poll();
      const auto best = pick();
      if (limits.has_noise_rule()) {
        double largest = 0;
        for (Index j = 0; j < data_.features; ++j) largest = std::max(largest, pursuit_.score(j));
        if (largest <= limits.correlation) return StopReason::kNoiseStd;
      }
      const bool clear = best.clear && std::abs(pursuit_.correlation(best.column)) > floor();
      Index j = clear ? best.column : pursuit_.settle_tie(floor());
      for (; j >= 0 && !append(j); j = pursuit_.settle_tie(floor())) pursuit_.pass_over(j);
      if (j >= 0) continue;
      return eaten && target >= 0 ? StopReason::kPrecision
                                  : limits.natural_end(eaten || total_ == 0);
    }
  }

  void write() {
    const Index k = pursuit_.size();
    fit_.selected.assign(pursuit_.columns(), pursuit_.columns() + k);
    fit_.coef.resize(k);
    pursuit_.solve(fit_.coef.data());
    fit_.support.clear();
    for (Index i = 0; i < k; ++i) {
      if (std::abs(fit_.coef[i]) <= floor() / 2) continue;
      fit_.coef[length(fit_.support)] =
          fit_.coef[i] * unit_ * scaling_.inverse_norms[fit_.selected[i]];
      fit_.support.push_back(fit_.selected[i]);
    }
    fit_.intercept.assign(1, 0);
    const double squares = total_ - pursuit_.explained();
    fit_.residual_norm = squares < 0 ? 0 : std::sqrt(squares) * unit_;
  }

  const GramData& data_;
  const GramScaling& scaling_;
  const Model& model_;
  Index padded_, pending_ = -1;
  Buffer<double> gains_, correlations_, column_;
  GramPursuit<double> pursuit_;
  VectorXd raw_;
  double unit_ = 1, total_ = 0;  // total_ is |y|^2 in that unit, or NaN
  Fit fit_;
};

}  // namespace detail

SPARSEPATH_DEFINITION Codes<double> omp_gram(const GramData& data, const BatchLimits& limits,
                                             Runtime& runtime, const Model& model, Rule rule) {
  require(data.features > 0 && data.features < (Index{1} << 24),
          "G needs from 1 to 2^24 - 1 columns");
  require(model.loss == Loss::kSquared && model.groups.empty() && !model.positive,
          "omp_gram needs squared loss, and neither groups nor positive");
  runtime.work.routes.add(Route::kWholeGram);
  constexpr Index kBlock = 32;
  const detail::GramScaling scaling(data);
  CodeCollector<double> collector(data.signals, kBlock, 1);
  std::vector<std::unique_ptr<detail::GramOnlyCoder>> coders(runtime.threads());
  const double cost = 100 * static_cast<double>(data.signals * data.features);
  runtime.for_each(collector.blocks(), cost, [&](Index block, int worker) {
    auto& coder = coders[worker];
    if (!coder) coder = std::make_unique<detail::GramOnlyCoder>(data, scaling, model, rule);
    Runtime serial(runtime, worker);
    for (Index signal = block * kBlock; signal < std::min(data.signals, (block + 1) * kBlock);
         ++signal) {
      collector.add(signal, coder->code(signal, limits.of(signal), serial));
    }
    runtime.add_done(std::min(kBlock, data.signals - block * kBlock));
  });
  return collector.finish(runtime);
}

}  // namespace sparsepath
