// Rounds a block of a matrix to 16-bit integers, in columns, whichever way the matrix is stored:
//
//   out(i, j) = round((x(i, j) - shift_j) root_i factor_j).
//
// Adding 1.5 * 2^52 rounds a double to an integer and leaves that in its low bits.
#pragma once

#include <cmath>

#include "sparsepath/linalg/kernels.hpp"

namespace sparsepath {

// All from the block's corner on.
struct Rounding {
  const double* shift;
  const double* factor;
  const double* roots;  // null for ones
  Panel<std::int16_t> out;

  void one(double value, Index i, Index j) const {
    const double root = roots != nullptr ? roots[i] : 1;
    out(i, j) = static_cast<std::int16_t>(std::lrint((value - shift[j]) * root * factor[j]));
  }
};

namespace detail {

// The nearest integers to the entries of two packs.
SPARSEPATH_INLINE simd::Ints nearest(simd::Pack<double> first, simd::Pack<double> second) {
  return simd::even_lanes((simd::Ints)(first + 0x1.8p52), (simd::Ints)(second + 0x1.8p52));
}

}  // namespace detail

template <class T>
void round_columns(Panel<const T> x, Index rows, Index cols, Rounding to) {
  using V = simd::Pack<double>;
  constexpr Index kLanes = simd::kLanes<double>, kRun = 4 * kLanes;
  for (Index j = 0; j < cols; ++j) {
    const double shift = to.shift[j], factor = to.factor[j];
    const auto scaled = [&](Index i) {
      const V centred = simd::load<V>(&x(i, j)) - shift;
      return (to.roots != nullptr ? centred * simd::load<V>(to.roots + i) : centred) * factor;
    };
    for (Index start = 0; rows >= kRun && start < rows; start += kRun) {
      const Index i = std::min(start, rows - kRun);  // the last run may overlap
      const auto low = (simd::Shorts)detail::nearest(scaled(i), scaled(i + kLanes));
      const auto high =
          (simd::Shorts)detail::nearest(scaled(i + 2 * kLanes), scaled(i + 3 * kLanes));
      simd::store(&to.out(i, j), simd::even_lanes(low, high));
    }
    for (Index i = 0; rows < kRun && i < rows; ++i) to.one(x(i, j), i, j);
  }
}

// `x` is indexed (column, row). Pairs of rows are packed into 32 bits, and then transposed.
template <class T>
void round_rows(Panel<const T> x, Index rows, Index cols, Rounding to) {
  using V = simd::Pack<double>;
  using Unsigned = simd::Pack<std::uint32_t>;
  constexpr Index kLanes = simd::kLanes<double>, kWide = 2 * kLanes, kHigh = 2 * kWide;
  if (rows < kHigh || cols < kWide) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) to.one(x(j, i), i, j);
    }
    return;
  }
  const bool streaming = x.stride * rows > 65536;
  for (Index down = 0; down < rows; down += kHigh) {
    for (Index across = 0; across < cols; across += kWide) {
      const Index top = std::min(down, rows - kHigh), j = std::min(across, cols - kWide);
      const V shifts[2] = {simd::load<V>(to.shift + j), simd::load<V>(to.shift + j + kLanes)};
      const V factors[2] = {simd::load<V>(to.factor + j), simd::load<V>(to.factor + j + kLanes)};
      const auto rounded = [&](Index i) __attribute__((always_inline)) {
        V halves[2];
        SPARSEPATH_UNROLL for (int k = 0; k < 2; ++k) {
          const T* from = &x(j + k * kLanes, i);
          if (streaming && i + kHigh < rows) __builtin_prefetch(from + kHigh * x.stride, 0, 2);
          halves[k] = simd::load<V>(from) - shifts[k];
          if (to.roots != nullptr) halves[k] *= to.roots[i];
        }
        return (Unsigned)detail::nearest(halves[0] * factors[0], halves[1] * factors[1]);
      };
      Unsigned pairs[kWide];
      SPARSEPATH_UNROLL for (Index k = 0; k < kWide; ++k) {
        pairs[k] = (rounded(top + 2 * k) & 0xFFFF) | (rounded(top + 2 * k + 1) << 16);
      }
      simd::transpose(pairs);
      SPARSEPATH_UNROLL for (Index k = 0; k < kWide; ++k)
          simd::store(&to.out(top, j + k), pairs[k]);
    }
  }
}

}  // namespace sparsepath
