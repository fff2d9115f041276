// What a design keeps for coding many signals in the precision T: its Gram matrix, and its unit
// columns in the two layouts that U'Y and the residuals want.
#pragma once

#include "sparsepath/design/gram.hpp"
#include "sparsepath/solvers/batch/gram_pursuit.hpp"

namespace sparsepath {

template <class T>
class Dictionary {
 public:
  static constexpr Index kStrip = GramPursuit<T>::kStrip;

  static bool applies(const Design& design) {
    const MatrixTraits& traits = design.matrix().traits();
    const Index entries = design.rows() * design.cols();
    // A small X may always be copied. The Gram matrix stays below 300 MB.
    return traits.storage == Storage::kDense && traits.parts == 1 && design.cols() <= 6144 &&
           entries <= (Index{1} << (traits.may_copy ? 26 : 16));
  }

  Dictionary(const Design& design, Runtime& runtime)
      : rows_(design.rows()),
        padded_(round_up(design.cols(), kStrip)),
        stride_(padded_ + simd::kLanes<T>),
        columns_(rows_, design.cols()),
        strips_(rows_ * padded_),
        gram_(stride_ * design.cols()) {
    const Index p = design.cols();
    runtime.for_each(padded_ / kStrip, 10 * static_cast<double>(rows_ * p),
                     [&](Index strip, int /*worker*/) {
                       const Index first = strip * kStrip, width = std::min(kStrip, p - first);
                       design.read(0, first, columns_.middleCols(first, width));
                       T* to = strips_.data() + first * rows_;
                       for (Index i = 0; i < rows_; ++i) {
                         for (Index k = 0; k < kStrip; ++k)
                           *to++ = k < width ? static_cast<T>(columns_(i, first + k)) : 0;
                       }
                     });
    fill_gram<T>(design, {}, {gram_.data(), stride_}, runtime);
    for (Index j = 0; j < p; ++j) std::fill_n(&gram_[j * stride_ + p], stride_ - p, T{0});
  }

  Index padded() const { return padded_; }
  const T* gram_column(Index j) const { return gram_.data() + j * stride_; }
  const double* column(Index j) const { return &columns_(0, j); }

  // out (padded by m) = U'signals
  void correlate(Panel<const T> signals, Index m, Panel<T> out) const {
    for (Index first = 0; first < padded_; first += kStrip) {
      combinations(ColumnLines<T>{{strips_.data() + first * rows_, kStrip}}, rows_, kStrip, signals,
                   m, out.from(first, 0));
    }
  }

 private:
  Index rows_, padded_, stride_;
  MatrixXd columns_;
  Buffer<T> strips_;  // U row by row, a strip of columns at a time
  Buffer<T> gram_;
};

}  // namespace sparsepath
