// The two products that all dense work reduces to. Both stream a set of "lines" (contiguous rows
// or columns) once, with the accumulators in registers, for any small number m of vectors:
//
//   dots:          out(l, v) = sum_i line_l[i] vectors(i, v)
//   combinations:  out(i, v) = sum_l line_l[i] weights(l, v)
//
// A general matrix product would pack the lines first, which costs more than a few vectors do.
// With kSquares, odd v (or the only one) use line_l[i]^2. An entry's rounding does not depend on m.
#pragma once

#include "sparsepath/linalg/simd.hpp"

namespace sparsepath {

// A column-major matrix that is known by its first entry and its stride.
template <class T>
struct Panel {
  T* data;
  Index stride;
  T& operator()(Index row, Index col) const { return data[row + col * stride]; }
  Panel from(Index row, Index col) const { return {data + row + col * stride, stride}; }
};
inline Panel<const double> reading(const ConstBlock& block) {
  return {block.data(), block.outerStride()};
}
inline Panel<double> writing(Block block) { return {block.data(), block.outerStride()}; }

enum class Write : std::uint8_t { kAssign, kAdd };

template <class T>
struct PlainLine {
  const T* data;
  template <class V>
  SPARSEPATH_INLINE V at(Index i) const {
    return simd::load<V>(data + i);
  }
};

namespace detail {

// Calls body(first, width) on chunks that cover 0..m, each width a compile-time constant.
template <class Body>
SPARSEPATH_INLINE void in_register_chunks(Index m, const Body& body) {
  Index v = 0;
  if constexpr (simd::kRegisters >= 32) {
    for (; v + 4 <= m; v += 4) body(v, std::integral_constant<int, 4>());
  }
  for (; v + 2 <= m; v += 2) body(v, std::integral_constant<int, 2>());
  if (v < m) body(v, std::integral_constant<int, 1>());
}

template <class V, int kCount, bool kSquares, class Line>
SPARSEPATH_INLINE void four_dots(const Line* lines, Index size, Panel<const double> vectors,
                                 double (*sums)[4]) {
  constexpr int kLanes = simd::kWidth<V>;
  V total[kCount][4] = {};
  const auto add = [&](Index i, auto adjust) __attribute__((always_inline)) {
    V entries[4];
    SPARSEPATH_UNROLL for (int l = 0; l < 4; ++l) entries[l] =
        simd::held(lines[l].template at<V>(i));
    SPARSEPATH_UNROLL for (int v = 0; v < kCount; ++v) {
      const V factor = adjust(simd::load<V>(&vectors(i, v)));
      SPARSEPATH_UNROLL for (int l = 0; l < 4; ++l) {
        const V term = kSquares && (kCount - v) % 2 == 1 ? entries[l] * entries[l] : entries[l];
        total[v][l] = simd::multiply_add(term, factor, total[v][l]);
      }
    }
  };
  Index i = 0;
  for (; i + kLanes <= size; i += kLanes) add(i, [](V factor) { return factor; });
  if (i < size) {  // the last full vector again, without the lanes already counted
    const auto fresh = simd::lane_numbers<V>() >= static_cast<double>(i + kLanes - size);
    add(size - kLanes, [&](V factor) { return fresh ? factor : V{}; });
  }
  SPARSEPATH_UNROLL for (int v = 0; v < kCount; ++v) {
    simd::sum_four(total[v][0], total[v][1], total[v][2], total[v][3], sums[v]);
  }
}

template <class V, bool kSquares, class Lines>
void dots(const Lines& line, Index count, Index size, Panel<const double> vectors, Index m,
          Panel<double> out, Write write) {
  for (Index l = 0; l < count; l += 4) {
    const Index last = std::min<Index>(3, count - 1 - l);
    const decltype(line(0)) lines[4] = {line(l), line(l + std::min<Index>(1, last)),
                                        line(l + std::min<Index>(2, last)), line(l + last)};
    in_register_chunks(m, [&](Index first, auto width) __attribute__((always_inline)) {
      constexpr int kCount = decltype(width)::value;
      double sums[kCount][4];
      four_dots<V, kCount, kSquares>(lines, size, vectors.from(0, first), sums);
      SPARSEPATH_UNROLL for (int v = 0; v < kCount; ++v) {
        double* to = &out(l, first + v);
        if (last == 3 && write == Write::kAssign) {
          std::memcpy(to, sums[v], sizeof sums[v]);
        } else {
          for (Index k = 0; k <= last; ++k) to[k] = sums[v][k] + (write == Write::kAdd ? to[k] : 0);
        }
      }
    });
  }
}

// kPacks vectors of the combinations, from entry i on. With kOverlap, none starts after
// `latest`. The first `stale` lanes of a single vector are left alone.
template <class V, int kPacks, bool kSquares, bool kOverlap = false, class Lines, class T>
SPARSEPATH_INLINE void combine_strip(const Lines& line, Index count, Index i, Index latest,
                                     Index stale, Panel<const T> weights, Index m, Panel<T> out,
                                     Write write) {
  constexpr Index kLanes = simd::kWidth<V>;
  in_register_chunks(m, [&](Index first, auto width) __attribute__((always_inline)) {
    constexpr int kCount = decltype(width)::value;
    const auto start = [&](int k) {
      return kOverlap ? std::min(i + k * kLanes, latest) : i + k * kLanes;
    };
    V total[kCount][kPacks] = {};
    for (Index l = 0; l < count; ++l) {
      const auto source = line(l);
      V entries[kPacks];
      SPARSEPATH_UNROLL for (int k = 0; k < kPacks; ++k) {
        entries[k] = simd::held(source.template at<V>(start(k)));
      }
      SPARSEPATH_UNROLL for (int v = 0; v < kCount; ++v) {
        const V weight = simd::broadcast<V>(weights(l, first + v));
        SPARSEPATH_UNROLL for (int k = 0; k < kPacks; ++k) {
          const V term = kSquares && (kCount - v) % 2 == 1 ? entries[k] * entries[k] : entries[k];
          total[v][k] = simd::multiply_add(term, weight, total[v][k]);
        }
      }
    }
    SPARSEPATH_UNROLL for (int v = 0; v < kCount; ++v) {
      SPARSEPATH_UNROLL for (int k = 0; k < kPacks; ++k) {
        const T* to = &out(start(k), first + v);
        V& value = total[v][k];
        if (write == Write::kAdd) value += simd::load<V>(to);
        if (kPacks == 1 && stale > 0) {
          value = simd::lane_numbers<V>() < static_cast<T>(stale) ? simd::load<V>(to) : value;
        }
      }
      SPARSEPATH_UNROLL for (int k = 0; k < kPacks; ++k)
          simd::store(&out(start(k), first + v), total[v][k]);
    }
  });
}

// The entries (none, or at least `fewest`) after which long lines all start a cache line. Cutting
// there spares reading cache lines twice, and changes no sum as long as every loop rounds alike.
template <class Lines>
Index unaligned_head(const Lines& line, Index count, Index size, Index fewest) {
  if (!simd::kAlwaysFused || count < 16 || size < 128) return 0;
  const auto offset = [&](Index l) { return reinterpret_cast<std::uintptr_t>(line(l).data) % 64; };
  if (offset(0) == 0 || offset(0) != offset(1)) return 0;
  constexpr Index kSize = sizeof(*std::declval<Lines>()(0).data), kPerLine = 64 / kSize;
  const Index head = kPerLine - static_cast<Index>(offset(0)) / kSize;
  return head < fewest ? head + kPerLine : head;
}

}  // namespace detail

// `line(l)` gives line l of `count`, each of `size` entries.
template <bool kSquares = false, class Lines>
void dots(const Lines& line, Index count, Index size, Panel<const double> vectors, Index m,
          Panel<double> out, Write write = Write::kAssign) {
  if (size >= simd::kLanes<double>) {
    detail::dots<simd::Pack<double>, kSquares>(line, count, size, vectors, m, out, write);
  } else {
    detail::dots<simd::Pack<double, 1>, kSquares>(line, count, size, vectors, m, out, write);
  }
}

template <bool kSquares = false, class Lines, class T>
void combinations(const Lines& line, Index count, Index size, Panel<const T> weights, Index m,
                  Panel<T> out, Write write = Write::kAssign) {
  using V = simd::Pack<T>;
  constexpr Index kLanes = simd::kLanes<T>;
  if (size < kLanes) {
    for (Index i = 0; i < size; ++i) {
      detail::combine_strip<simd::Pack<T, 1>, 1, kSquares>(line, count, i, i, 0, weights, m, out,
                                                           write);
    }
    return;
  }
  Index i = 0;
  for (const Index end : {detail::unaligned_head(line, count, size, kLanes), size}) {
    const Index latest = end - kLanes;
    for (; i + 4 * kLanes <= end; i += 4 * kLanes) {
      detail::combine_strip<V, 4, kSquares>(line, count, i, latest, 0, weights, m, out, write);
    }
    if (i < latest) {
      detail::combine_strip<V, 4, kSquares, true>(line, count, i, latest, 0, weights, m, out,
                                                  write);
    } else if (i < end) {
      detail::combine_strip<V, 1, kSquares>(line, count, latest, latest, i - latest, weights, m,
                                            out, write);
    }
    i = end;
  }
}

// The lines of a column-major matrix.
template <class T>
struct ColumnLines {
  Panel<const T> matrix;
  PlainLine<T> operator()(Index l) const { return {&matrix(0, l)}; }
};

}  // namespace sparsepath
