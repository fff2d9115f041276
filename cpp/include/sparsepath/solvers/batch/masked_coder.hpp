// Codes masked signals. Each has its own column norms and Gram matrix, so the signals advance side
// by side, and one product with the dictionary gives each the Gram column that it needs next: for a
// v that is zero off the mask and centred on it, the masked unit column's product is ratio_j u_j'v.
#pragma once

#include <deque>

#include "sparsepath/solvers/batch/block_coder.hpp"
#include "sparsepath/solvers/batch/dictionary.hpp"
#include "sparsepath/solvers/gram/column_judge.hpp"

namespace sparsepath {

template <class T>
class MaskedCoder final : public BlockCoder {
 public:
  MaskedCoder(const BatchRequest& batch, Runtime& runtime)
      : batch_(batch),
        dictionary_(batch.design.cached<Dictionary<T>>(runtime)),
        stride_(dictionary_.stride()) {}

  void load(const SignalBlock& block, Runtime& runtime) override {
    const Design& design = batch_.design;
    const Index n = design.rows(), m = block.values.cols();
    while (length(lanes_) < m) lanes_.emplace_back(batch_);
    // Each column's weighted sum and sum of squares over each mask.
    auto vectors = vectors_.matrix(n, 2 * m);
    for (Index k = 0; k < m; ++k) {
      vectors.col(2 * k) = vectors.col(2 * k + 1) = block.mask.col(k);
      if (design.weighted()) vectors.col(2 * k).array() *= design.root_weights().array();
    }
    T* products = products_.reserve(2 * m * stride_);
    dictionary_.template correlate<true>(vectors, products, rounded_);

    auto standard = standard_.matrix(n, m);
    standard = block.values;
    T* correlations = correlations_.reserve(m * stride_);
    running_.clear();
    for (Index k = 0; k < m; ++k) {
      Lane& lane = lanes_[k];
      if (!observe(lane, block.mask.col(k), products + 2 * k * stride_, runtime))
        lane.design.reset();
      if (!lane.design) continue;
      lane.signal = Observation::of(*lane.design, nullptr, &standard(0, k));
      running_.push_back(k);
    }
    dictionary_.correlate(standard, correlations, rounded_);
    runtime.work.passes += 2;
    advance([&](Index k, Index /*place*/) {
      Lane& lane = lanes_[k];
      return start_checked(lane.pursuit, lane.signal, rescale(lane, correlations + k * stride_),
                           lane.terms, batch_.limits.of(block.first + k), runtime);
    });
    while (!running_.empty()) {
      runtime.poll();
      runtime.work.passes += 1;
      dictionary_.correlate(vectors.leftCols(length(running_)), products, rounded_);
      advance([&](Index k, Index place) {
        return lanes_[k].pursuit.resume(rescale(lanes_[k], products + place * stride_));
      });
    }
  }

  bool write(Index k, Fit& fit) override {
    return lanes_[k].design && lanes_[k].pursuit.write(fit);
  }

 private:
  using Array = Eigen::Array<T, Eigen::Dynamic, 1>;

  struct Lane {
    explicit Lane(const BatchRequest& batch)
        : terms(batch.design.cols(), batch.model, batch.rule),
          pursuit(batch.design.cols(), batch.model, batch.rule) {}
    ColumnTerms<T> terms;
    CheckedPursuit<T> pursuit;
    std::optional<Design> design;  // none if the signal is declined
    Array ratios;
    Observation signal{};
  };

  // Makes the signal's own design, unless centring on its mask would cancel in some column.
  bool observe(Lane& lane, const ConstVector& mask, const T* sums, Runtime& runtime) const {
    const Design& design = batch_.design;
    const Index p = design.cols();
    const double total = design.weights().dot(mask);
    if (total == 0) return false;
    const Eigen::Map<const Array> sum(sums, p), squares(sums + stride_, p);
    const T share = design.centred() ? static_cast<T>(1 / total) : 0;
    lane.ratios = squares - share * sum.square();
    if ((lane.ratios - squares / 16).minCoeff() < 0) return false;
    lane.ratios = lane.ratios.sqrt();
    // Relative weights are rescaled to sum to the number of observations that are left.
    DesignOptions options = batch_.observing(mask);
    const double samples = (design.weights().array() > 0).select(options.sample_counts, 0).sum();
    const auto norms = design.moments().norm.array() * std::sqrt(samples / total);
    Moments moments{design.moments().mean.array() +
                        design.moments().norm.array() * (share * sum).template cast<double>(),
                    norms * lane.ratios.template cast<double>()};
    lane.design.emplace(design.matrix(), std::move(options), runtime, std::move(moments));
    lane.ratios = (norms * lane.design->inverse_norms().array()).template cast<T>();
    lane.terms.set(*lane.design);
    // A column that is all but hidden by the mask has little but rounding left.
    return lane.ratios.maxCoeff() < 1 / tolerance::kCancelledSquare;
  }

  static T* rescale(const Lane& lane, T* products) {
    Eigen::Map<Array>(products, lane.ratios.size()) *= lane.ratios;
    return products;
  }

  // Steps each running signal, and lines up the columns that those still running have picked.
  template <class Step>
  void advance(const Step& step) {
    auto vectors = vectors_.matrix(batch_.design.rows(), length(running_));
    Index kept = 0;
    for (Index place = 0; place < length(running_); ++place) {
      const Index k = running_[place], column = step(k, place);
      if (column < 0) continue;
      lanes_[k].signal.design->read(0, column, vectors.col(kept));
      running_[kept++] = k;
    }
    running_.resize(kept);
  }

  const BatchRequest& batch_;
  const Dictionary<T>& dictionary_;
  Index stride_;
  std::deque<Lane> lanes_;
  Indices running_;
  Buffer<T> rounded_, products_, correlations_;
  Scratch vectors_, standard_;
};

}  // namespace sparsepath
