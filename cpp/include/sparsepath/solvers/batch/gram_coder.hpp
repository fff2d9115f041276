// Codes signals from the dictionary's Gram matrix and one product U'Y for each block.
#pragma once

#include "sparsepath/solvers/batch/block_coder.hpp"
#include "sparsepath/solvers/batch/dictionary.hpp"
#include "sparsepath/solvers/gram/column_judge.hpp"

namespace sparsepath {

template <class T>
class GramCoder final : public BlockCoder {
 public:
  GramCoder(const BatchRequest& batch, Runtime& runtime)
      : batch_(batch),
        dictionary_(batch.design.cached<Dictionary<T>>(runtime)),
        gram_(batch.design.cached<PaddedGram<T>>(runtime, dictionary_)),
        terms_(batch.design.cols(), batch.model, batch.rule),
        pursuit_(batch.design.cols(), batch.model, batch.rule) {
    terms_.set(batch.design);
  }

  void load(const SignalBlock& block, Runtime& runtime) override {
    block_ = &block;
    runtime_ = &runtime;
    declined_ = 0;
    const Index n = block.values.rows(), m = block.values.cols(), stride = dictionary_.stride();
    auto standard = standard_.matrix(n, m);
    standard = block.values;
    T* correlations = correlations_.reserve(stride * m);
    signals_.resize(m);
    for (Index k = 0; k < m; ++k)
      signals_[k] = Observation::of(batch_.design, dictionary_.columns(), &standard(0, k));
    dictionary_.correlate(standard, correlations, rounded_);
    runtime.work.passes += 1;
  }

  bool write(Index k, Fit& fit) override {
    Index column = start_checked(pursuit_, signals_[k], &correlations_[k * dictionary_.stride()],
                                 terms_, batch_.limits.of(block_->first + k), *runtime_);
    for (Index step = 1; column >= 0; ++step) {
      if (step % 64 == 0) runtime_->poll();
      column = pursuit_.resume(gram_.column(column));
    }
    return pursuit_.write(fit) || retry_in_double(k, fit);
  }

 private:
  // Each block judges by its own failures, so that threads do not matter.
  bool retry_in_double(Index k, Fit& fit) {
    if constexpr (std::is_same_v<T, float>) {
      const Index enough =
          Plan(batch_.design, *runtime_)
              .failures_to_repay_double(batch_.signals.count, length(signals_), batch_.limits);
      if (++declined_ < enough) return false;
      if (!precise_) precise_ = std::make_unique<GramCoder<double>>(batch_, *runtime_);
      if (declined_ == enough) precise_->load(*block_, *runtime_);
      return precise_->write(k, fit);
    }
    return false;
  }

  const BatchRequest& batch_;
  const Dictionary<T>& dictionary_;
  const PaddedGram<T>& gram_;
  ColumnTerms<T> terms_;
  CheckedPursuit<T> pursuit_;
  Buffer<T> rounded_, correlations_;
  Scratch standard_;
  std::vector<Observation> signals_;
  const SignalBlock* block_ = nullptr;
  Runtime* runtime_ = nullptr;
  std::unique_ptr<BlockCoder> precise_;
  Index declined_ = 0;
};

}  // namespace sparsepath
