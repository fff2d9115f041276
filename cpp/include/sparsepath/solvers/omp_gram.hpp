// OMP from G = X'X and X'y alone. With no X to refine against, cancellation limits what it can
// resolve, and it stops with kPrecision when that decides the matter.
#pragma once

#include "sparsepath/solvers.hpp"
#include "sparsepath/solvers/batch/codes.hpp"
#include "sparsepath/solvers/gram/gram_judge.hpp"

namespace sparsepath {

namespace detail {

// G scaled to a unit diagonal, and the score scales that go with that.
struct GramScaling {
  explicit GramScaling(const GramData& data)
      : inverse_norms(data.features), score_scales(data.features) {
    for (Index j = 0; j < data.features; ++j) data.gram(j, j, score_scales.segment(j, 1));
    if (!score_scales.allFinite()) throw NonFiniteInput("G");
    require(score_scales.minCoeff() >= 0,
            "G is not a Gram matrix: its diagonal has a negative entry");
    score_scales = score_scales.cwiseSqrt();
    inverse_norms = (score_scales.array() > 0).select(score_scales.cwiseInverse(), 0);
    if (score_scales.maxCoeff() > 0) score_scales /= score_scales.maxCoeff();
    if (data.normalize) score_scales = (score_scales.array() > 0).cast<double>();
  }
  VectorXd inverse_norms, score_scales;
};

// Reads each signal and the Gram columns that it needs, in standard form. One serves one thread.
class GramReader {
 public:
  GramReader(const GramData& data, const GramScaling& scaling, const Model& model, Rule rule)
      : data_(data),
        inverse_norms_(scaling.inverse_norms),
        padded_(MatrixXd::Zero(round_up(data.features, kGramStrip<double>), 2)),
        terms_(data.features, model, rule),
        pursuit_(data.features, model, rule) {
    terms_.set(scaling.score_scales);
  }

  const Fit& code(Index signal, const Limits& limits, Runtime& runtime) {
    auto gram_column = padded_.col(1).head(data_.features);
    for (Index j = start(signal, limits); j >= 0; j = pursuit_.resume(gram_column.data())) {
      if (pursuit_.state().factor().size() % 32 == 0) runtime.poll();
      data_.gram(0, j, gram_column);
      gram_column = gram_column.cwiseProduct(inverse_norms_) * inverse_norms_[j];
    }
    pursuit_.write(fit_);
    return fit_;
  }

 private:
  Index start(Index signal, const Limits& limits) {
    const bool known = data_.y_squared_norms != nullptr;
    require(known || !limits.max_residual_norm, "max_residual_norm needs y_squared_norm");
    auto correlations = padded_.col(0).head(data_.features);
    data_.correlations(0, signal, correlations);
    correlations.array() *= inverse_norms_.array();
    if (!std::isfinite((correlations * 0).sum())) throw NonFiniteInput("Xy");
    // Without |y|, the largest correlation is the only scale there is.
    const double largest = correlations.cwiseAbs().maxCoeff();
    const double norm = known ? std::sqrt(data_.y_squared_norms[signal]) : largest;
    require(largest <= norm * (1 + tolerance::kGivenNormSlack),
            "y_squared_norm is too small to go with G and Xy");
    ResponseScale scale;
    scale.unit = norm > 0 ? norm : 1;
    scale.norm = known ? norm / scale.unit : std::numeric_limits<double>::quiet_NaN();
    correlations /= scale.unit;
    pursuit_.judge.look_at(data_.epsilon, scale.norm);
    return pursuit_.start({correlations.data(), &terms_, inverse_norms_.data(), scale}, limits);
  }

  const GramData& data_;
  const VectorXd& inverse_norms_;
  MatrixXd padded_;  // the correlations, and one Gram column
  ColumnTerms<double> terms_;
  GramPursuit<double, GramJudge> pursuit_;
  Fit fit_;
};

}  // namespace detail

SPARSEPATH_DEFINITION Codes<double> omp_gram(const GramData& data, const BatchLimits& limits,
                                             Runtime& runtime, const Model& model, Rule rule) {
  require(data.features > 0 && data.features < (Index{1} << 24),
          "G needs from 1 to 2^24 - 1 columns");
  require(model.loss == Loss::kSquared && model.groups.empty() && !model.positive &&
              model.offset.size() == 0,
          "omp_gram needs squared loss, and no groups, positive or offset");
  require(model.ridge == 0 || data.normalize, "omp_gram takes a ridge only with normalize");
  runtime.work.routes.add(Route::kWholeGram);
  constexpr Index kBlock = 32;
  const detail::GramScaling scaling(data);
  CodeCollector<double> collector(data.signals, kBlock, 1);
  std::vector<std::unique_ptr<detail::GramReader>> coders(runtime.threads());
  const double cost = 100 * static_cast<double>(data.signals * data.features);
  runtime.for_each(collector.blocks(), cost, [&](Index block, int worker) {
    auto& coder = coders[worker];
    if (!coder) coder = std::make_unique<detail::GramReader>(data, scaling, model, rule);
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
