// The sparse codes of many signals, and how they are gathered from the blocks that solve them.
#pragma once

#include "sparsepath/design/matrix.hpp"
#include "sparsepath/model/results.hpp"

namespace sparsepath {

template <class T>
class CodeCollector {
 public:
  // Signals come in blocks of `block`. One thread writes a block, in any order of its signals.
  CodeCollector(Index signals, Index block, Index parts, bool with_gaps = false)
      : signals_(signals), block_(block), parts_(parts), blocks_(ceil_div(signals, block)) {
    codes_.starts = Buffer<std::int64_t>(signals + 1);
    codes_.pick_starts = Buffer<std::int64_t>(signals + 1);
    codes_.intercept = Buffer<double>(signals * parts);
    codes_.residual_norm = Buffer<double>(signals);
    if (with_gaps) codes_.gap = Buffer<double>(signals);
    codes_.stop_reason = Buffer<std::uint8_t>(signals);
  }

  Index blocks() const { return length(blocks_); }

  // Signals of a block must be added in order.
  void add(Index signal, const Fit& fit) {
    Part& part = blocks_[signal / block_];
    const Index size = length(fit.support), start = length(part.rows);
    if (signal % block_ == 0) {
      const Index room = std::min(block_, signals_ - signal) * size;
      part.rows.reserve(room), part.values.reserve(room), part.picks.reserve(room);
    }
    part.rows.resize(start + size);
    part.values.resize(start + size);
    const Index* support = fit.support.data();
    for (Index k = 0; k < size; ++k) {
      Index rank = 0;  // counting sorts short lists without a branch, and is cheap beside the solve
      for (Index other = 0; other < size; ++other) rank += support[other] < support[k] ? 1 : 0;
      part.rows[start + rank] = static_cast<std::int32_t>(support[k]);
      part.values[start + rank] = static_cast<T>(fit.coef[k]);
      require(std::isfinite(part.values[start + rank]),
              "the coefficients overflow: rescale X or y");
    }
    require(size == 0 || std::any_of(part.values.begin() + start, part.values.end(),
                                     [](T value) { return value != 0; }),
            "the coefficients underflow: rescale X or y");
    part.picks.insert(part.picks.end(), fit.selected.begin(), fit.selected.end());
    codes_.starts[signal + 1] = size;
    codes_.pick_starts[signal + 1] = length(fit.selected);
    for (Index k = 0; k < parts_; ++k) codes_.intercept[signal * parts_ + k] = fit.intercept[k];
    codes_.residual_norm[signal] = fit.residual_norm;
    if (codes_.gap.size() > 0) codes_.gap[signal] = fit.gap;
    codes_.stop_reason[signal] = static_cast<std::uint8_t>(fit.stop_reason);
  }

  Codes<T> finish(Runtime& runtime) {
    for (std::int64_t* starts : {codes_.starts.data(), codes_.pick_starts.data()}) {
      starts[0] = 0;
      for (Index signal = 0; signal < signals_; ++signal) starts[signal + 1] += starts[signal];
    }
    codes_.rows = Buffer<std::int32_t>(codes_.starts[signals_]);
    codes_.values = Buffer<T>(codes_.starts[signals_]);
    codes_.picks = Buffer<std::int32_t>(codes_.pick_starts[signals_]);
    runtime.for_each(
        blocks(), 10 * static_cast<double>(codes_.picks.size()), [&](Index block, int /*worker*/) {
          const Part& part = blocks_[block];
          const Index first = block * block_;
          std::copy(part.rows.begin(), part.rows.end(), codes_.rows.data() + codes_.starts[first]);
          std::copy(part.values.begin(), part.values.end(),
                    codes_.values.data() + codes_.starts[first]);
          std::copy(part.picks.begin(), part.picks.end(),
                    codes_.picks.data() + codes_.pick_starts[first]);
        });
    codes_.work = runtime.work;
    return std::move(codes_);
  }

 private:
  struct alignas(64) Part {
    std::vector<std::int32_t> rows, picks;
    std::vector<T> values;
  };

  Index signals_, block_, parts_;
  std::vector<Part> blocks_;
  Codes<T> codes_;
};

// The codes of signals that were fitted jointly. The caller's residuals are `unit` times these.
inline Codes<double> split_by_signal(const Fit& all, const ConstBlock& residuals, double unit,
                                     Index parts, Runtime& runtime) {
  const Index m = residuals.cols();
  CodeCollector<double> collector(m, m, parts, !std::isnan(all.gap));
  Fit one = all;
  for (Index v = 0; v < m; ++v) {
    one.support.clear();
    one.coef.clear();
    for (Index k = 0; k < length(all.support); ++k) {
      if (all.coef[k * m + v] == 0) continue;
      one.support.push_back(all.support[k]);
      one.coef.push_back(all.coef[k * m + v]);
    }
    std::copy_n(&all.intercept[v * parts], parts, one.intercept.begin());
    one.residual_norm = safe_norm(residuals.col(v)) * unit;
    collector.add(v, one);
  }
  return collector.finish(runtime);
}

}  // namespace sparsepath
