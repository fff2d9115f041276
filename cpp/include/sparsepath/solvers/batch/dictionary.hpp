// What a design keeps for coding many signals in the precision T. Each array over the columns is
// padded with zeros, and has one more pack so that neighbours do not share cache sets.
#pragma once

#include "sparsepath/design/gram.hpp"
#include "sparsepath/solvers/gram/column_terms.hpp"

namespace sparsepath {

// The unit columns, in the two layouts that U'Y and the residuals want.
template <class T>
class Dictionary {
 public:
  static constexpr Index kStrip = kGramStrip<T>;

  Dictionary(const Design& design, Runtime& runtime)
      : padded_(round_up(design.cols(), kStrip)),
        columns_(design.rows(), design.cols()),
        strips_(design.rows() * padded_) {
    const Index n = design.rows(), p = design.cols();
    runtime.for_each(padded_ / kStrip, 10 * static_cast<double>(n * p),
                     [&](Index strip, int /*worker*/) {
                       const Index first = strip * kStrip, width = std::min(kStrip, p - first);
                       design.read(0, first, columns_.middleCols(first, width));
                       T* to = strips_.data() + first * n;
                       for (Index i = 0; i < n; ++i) {
                         for (Index k = 0; k < kStrip; ++k)
                           *to++ = k < width ? static_cast<T>(columns_(i, first + k)) : 0;
                       }
                     });
  }

  Index stride() const { return padded_ + simd::kLanes<T>; }
  const double* columns() const { return columns_.data(); }

  // out (stride by m) = U'vectors; with kSquares, odd vectors meet the squares of U's entries.
  template <bool kSquares = false>
  void correlate(const ConstBlock& vectors, T* out, Buffer<T>& scratch) const {
    const Index n = vectors.rows(), m = vectors.cols();
    Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>> rounded(scratch.reserve(n * m), n,
                                                                         m);
    rounded = vectors.cast<T>();
    for (Index first = 0; first < padded_; first += kStrip) {
      combinations<kSquares>(ColumnLines<T>{{strips_.data() + first * n, kStrip}}, n, kStrip,
                             Panel<const T>{rounded.data(), n}, m, Panel<T>{out + first, stride()});
    }
  }

 private:
  Index padded_;
  MatrixXd columns_;
  Buffer<T> strips_;  // U row by row, a strip of columns at a time
};

template <class T>
class PaddedGram {
 public:
  PaddedGram(const Design& design, Runtime& runtime, const Dictionary<T>& dictionary)
      : stride_(dictionary.stride()), entries_(stride_ * design.cols()) {
    const Index n = design.rows(), p = design.cols();
    if constexpr (std::is_same_v<T, double>) {
      // Computing one triangle pays only where the sums cost more than mirroring them.
      if (n > 96) {
        fill_gram(design, {}, {entries_.data(), stride_}, runtime);
        for (Index j = 0; j < p; ++j) std::fill_n(&entries_[j * stride_ + p], stride_ - p, T{0});
        return;
      }
    }
    constexpr Index kWidth = 32;
    std::vector<Buffer<T>> scratch(runtime.threads());
    runtime.for_each(ceil_div(p, kWidth), static_cast<double>(n * p) * static_cast<double>(p) / 8,
                     [&](Index task, int worker) {
                       const Index first = task * kWidth;
                       const Eigen::Map<const MatrixXd> columns(dictionary.columns() + first * n, n,
                                                                std::min(kWidth, p - first));
                       dictionary.correlate(columns, &entries_[first * stride_], scratch[worker]);
                     });
  }

  const T* column(Index j) const { return entries_.data() + j * stride_; }

 private:
  Index stride_;
  Buffer<T> entries_;
};

}  // namespace sparsepath
