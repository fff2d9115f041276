// Codes signals from the dictionary's Gram matrix and one product U'Y for each block.
#pragma once

#include "sparsepath/solvers/batch/block_coder.hpp"
#include "sparsepath/solvers/batch/dictionary.hpp"
#include "sparsepath/solvers/batch/signal_coder.hpp"

namespace sparsepath {

template <class T>
class GramCoder final : public BlockCoder {
 public:
  GramCoder(const BatchRequest& batch, Runtime& runtime)
      : batch_(batch),
        dictionary_(batch.design.cached<Dictionary<T>>(runtime)),
        gram_(batch.design.cached<PaddedGram<T>>(runtime, dictionary_)),
        coder_(batch.design, batch.model, batch.rule) {
    GramPursuit<T>::pad_gains(batch.design.gains(), batch.model, gains_);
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
    for (Index k = 0; k < m; ++k) {
      signals_[k] = standard_signal(batch_.design, dictionary_.columns(), gains_.data(),
                                    &standard(0, k), correlations + k * stride);
    }
    dictionary_.correlate(standard, correlations, rounded_);
    runtime.work.passes += 1;
  }

  bool write(Index k, Fit& fit) override {
    Index column = coder_.start(signals_[k], batch_.limits.of(block_->first + k));
    while (column >= 0) column = coder_.resume(gram_.column(column));
    return coder_.write(fit) || retry_in_double(k, fit);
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
  SignalCoder<T> coder_;
  Buffer<T> gains_, rounded_, correlations_;
  Scratch standard_;
  std::vector<StandardSignal<T>> signals_;
  const SignalBlock* block_ = nullptr;
  Runtime* runtime_ = nullptr;
  std::unique_ptr<BlockCoder> precise_;
  Index declined_ = 0;
};

}  // namespace sparsepath
