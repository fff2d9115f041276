// The LASSO for many signals against one design, on the blocks, threads and caches of the OMP
// batch.
#pragma once

#include "sparsepath/solvers/batch/driver.hpp"
#include "sparsepath/solvers/lasso/gram_lasso.hpp"

namespace sparsepath {

namespace detail {

// Searches in float where that works, which is twice as fast, and else in double.
class LassoCoder final : public BlockCoder {
 public:
  LassoCoder(const Design& design, const LassoOptions& options, const Model& model,
             const BatchPlan& plan, Runtime& runtime)
      : design_(design), options_(options), model_(model), penalties_(design, model) {
    require(model.ridge >= 0 && model.ridge < kInfinity, "ridge must be finite and at least 0");
    if (plan.needs_double) {
      columns_ = precise_.emplace(*this, runtime).dictionary.columns();
    } else {
      columns_ = quick_.emplace(*this, runtime).dictionary.columns();
    }
  }

  void load(const SignalBlock& block, Runtime& runtime) override {
    first_ = block.first;
    runtime_ = &runtime;
    failures_ = 0;
    const Index n = block.values.rows(), m = block.values.cols();
    auto standard = standard_.matrix(n, m);
    standard = block.values;
    signals_.resize(m);
    for (Index k = 0; k < m; ++k) signals_[k] = Observation::of(design_, columns_, &standard(0, k));
    if (quick_) quick_->loaded = 0;
    if (precise_) precise_->loaded = 0;
    runtime.work.passes += 1;
  }

  // Each block judges float by its own failures, so that threads do not matter.
  bool write(Index k, Fit& fit) override {
    const LassoGoal goal(options_.of(first_ + k), design_, signals_[k].scale);
    if (quick_ && failures_ <= 2 + k / 3) {
      if (solve(*quick_, k, length(signals_), goal, fit)) return true;
      ++failures_;
    }
    if (!precise_) precise_.emplace(*this, *runtime_);
    const bool for_good = !quick_ || failures_ > 2 + k / 3;
    if (for_good) failures_ = kNever;
    return solve(*precise_, k, for_good ? length(signals_) : k + 1, goal, fit);
  }

 private:
  template <class T>
  struct Search {
    Search(const LassoCoder& coder, Runtime& runtime)
        : dictionary(coder.design_.cached<Dictionary<T>>(runtime)),
          lasso(coder.design_, coder.model_, coder.penalties_,
                coder.design_.cached<PaddedGram<T>>(runtime, dictionary)) {}

    const Dictionary<T>& dictionary;
    GramLasso<T> lasso;
    Buffer<T> correlations, rounded;
    Index loaded = 0;  // signals from this one on have no correlations yet
  };

  // If signal k has no correlations, it gets them together with the signals before `end`.
  template <class T>
  bool solve(Search<T>& search, Index k, Index end, const LassoGoal& goal, Fit& fit) {
    const Index stride = search.dictionary.stride(), m = length(signals_);
    T* correlations = search.correlations.reserve(stride * m) + stride * k;
    if (k >= search.loaded) {
      search.dictionary.correlate(standard_.matrix(design_.rows(), m).middleCols(k, end - k),
                                  correlations, search.rounded);
      search.loaded = end;
    }
    return search.lasso.solve(signals_[k], correlations, goal, *runtime_, fit);
  }

  const Design& design_;
  const LassoOptions& options_;
  const Model& model_;
  ColumnPenalties penalties_;
  const double* columns_;
  std::optional<Search<float>> quick_;
  std::optional<Search<double>> precise_;
  Scratch standard_;
  std::vector<Observation> signals_;
  Runtime* runtime_ = nullptr;
  Index first_ = 0, failures_ = 0;
};

}  // namespace detail

template <class T>
Codes<T> lasso_batch(const Design& design, const Signals& signals, const LassoOptions& options,
                     Runtime& runtime, const Model& model) {
  require(model.loss == Loss::kSquared && model.offset.size() == 0,
          "a batch needs squared loss and no offset");
  require(!signals.mask, "lasso takes no mask");
  const BatchPlan plan = Plan(design, runtime).lasso_batch(signals.count, model);
  const auto make_coder = [&](Runtime& own) -> std::unique_ptr<BlockCoder> {
    if (plan.route != Route::kBatchGram) return std::make_unique<BlockCoder>();
    return std::make_unique<detail::LassoCoder>(design, options, model, plan, own);
  };
  const auto solve_alone = [&](const SignalBlock& block, Index k, Runtime& own) {
    return lasso(design, block.values.col(k), options.of(block.first + k), own, model);
  };
  return code_batch<T>(design, signals, plan, runtime, make_coder, solve_alone, true);
}

}  // namespace sparsepath
