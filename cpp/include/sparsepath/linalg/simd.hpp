// Short vectors as wide as the instruction set allows, on the vector extension of GCC and Clang.
// This is the only file with intrinsics, and each has a portable twin.
#pragma once

#include <type_traits>
#include <utility>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "sparsepath/runtime/memory.hpp"

#define SPARSEPATH_INLINE inline __attribute__((always_inline))
#define SPARSEPATH_UNROLL _Pragma("GCC unroll 16")

namespace sparsepath::simd {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the integer kernels are little-endian");

#if defined(__AVX512BW__)
inline constexpr int kBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kBytes = 32;
#else
inline constexpr int kBytes = 16;
#endif
#if defined(__AVX512BW__) || defined(__aarch64__)
inline constexpr int kRegisters = 32;
#else
inline constexpr int kRegisters = 16;
#endif

template <class T>
inline constexpr int kLanes = kBytes / sizeof(T);

template <class T, int N>
struct PackOf {
  typedef T type __attribute__((vector_size(N * sizeof(T))));  // NOLINT(modernize-use-using)
};
template <class T, int N = kLanes<T>>
using Pack = typename PackOf<T, N>::type;

template <class V>
using Lane = std::decay_t<decltype(std::declval<V>()[0])>;
template <class V>
inline constexpr int kWidth = sizeof(V) / sizeof(Lane<V>);

// Loads from any address, converting to V's lane type.
template <class V, class T>
SPARSEPATH_INLINE V load(const T* from) {
  Pack<T, kWidth<V>> raw;
  std::memcpy(&raw, from, sizeof raw);
  // GCC widens numbers one half at a time unless told.
#if defined(__AVX512BW__)
  if constexpr (std::is_same_v<T, float> && std::is_same_v<V, Pack<double>>)
    return _mm512_maskz_cvtps_pd(0xFF, raw);
#elif defined(__AVX2__)
  if constexpr (std::is_same_v<T, float> && std::is_same_v<V, Pack<double>>)
    return _mm256_cvtps_pd(raw);
#endif
#if defined(__AVX2__)
  if constexpr (std::is_same_v<T, std::int32_t> && std::is_same_v<V, Pack<double, 4>>)
    return _mm256_cvtepi32_pd((__m128i)raw);
#endif
  return __builtin_convertvector(raw, V);
}

template <class T, class V>
SPARSEPATH_INLINE void store(T* to, V value) {
  std::memcpy(to, &value, sizeof value);
}

// Keeps a loaded value in a register. GCC would load it again for each use, which is slow where
// the data straddles cache lines, as NumPy's does.
template <class V>
SPARSEPATH_INLINE V held(V value) {
#if defined(__AVX2__)
  if constexpr (sizeof(V) == kBytes) __asm__("" : "+v"(value));
#endif
  return value;
}

template <class V>
SPARSEPATH_INLINE V broadcast(Lane<V> value) {
  return value - V{};
}
template <class V>
SPARSEPATH_INLINE V lane_numbers() {
  V numbers{};
  SPARSEPATH_UNROLL for (int i = 0; i < kWidth<V>; ++i) numbers[i] = static_cast<Lane<V>>(i);
  return numbers;
}

// a b + c. Left to itself, GCC fuses this in some loops and not in others.
#if defined(__AVX2__) && defined(__FMA__)
inline constexpr bool kAlwaysFused = true;
#else
inline constexpr bool kAlwaysFused = false;
#endif
template <class V>
SPARSEPATH_INLINE V multiply_add(V a, V b, V c) {
#if defined(__AVX512BW__)
  if constexpr (std::is_same_v<V, Pack<float>>) return _mm512_fmadd_ps(a, b, c);
  if constexpr (std::is_same_v<V, Pack<double>>) return _mm512_fmadd_pd(a, b, c);
#elif defined(__AVX2__) && defined(__FMA__)
  if constexpr (std::is_same_v<V, Pack<float>>) return _mm256_fmadd_ps(a, b, c);
  if constexpr (std::is_same_v<V, Pack<double>>) return _mm256_fmadd_pd(a, b, c);
#endif
  return a * b + c;
}

template <class V>
SPARSEPATH_INLINE V max(V a, V b) {
#if defined(__AVX2__) && !defined(__AVX512BW__)
  // Where GCC can share the comparison, it would spend a slower blend.
  if constexpr (std::is_same_v<V, Pack<float>>) return _mm256_max_ps(a, b);
  if constexpr (std::is_same_v<V, Pack<double>>) return _mm256_max_pd(a, b);
#endif
  return a > b ? a : b;
}
template <class V>
SPARSEPATH_INLINE V min(V a, V b) {
  return a < b ? a : b;
}
// The bits that make a magnitude: all but the sign, unless only positive values are to count.
template <class V>
SPARSEPATH_INLINE auto magnitude_bits(bool one_sided) {
  return ~(decltype(V{} < V{}))(one_sided ? V{} : -V{});
}
template <class V, class Bits>
SPARSEPATH_INLINE V masked(V a, Bits bits) {
  return (V)((Bits)a & bits);
}
template <class V>
SPARSEPATH_INLINE V abs(V a) {
  return masked(a, magnitude_bits<V>(false));
}

template <class V, int... kSource>
SPARSEPATH_INLINE V shuffle(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kSource...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){kSource...});
#endif
}

// One level of a transpose: seen as runs of kRun lanes, the even (or odd) runs of a and b in turn.
template <int kRun, int kOdd, class V, int... kLane>
SPARSEPATH_INLINE V interleave(V a, V b, std::integer_sequence<int, kLane...> /*lanes*/) {
  return shuffle<V, ((kLane & kRun ? kLane - kRun + kWidth<V> : kLane) + kOdd * kRun)...>(a, b);
}
template <int kRun, int kOdd, class V>
SPARSEPATH_INLINE V interleave(V a, V b) {
  return interleave<kRun, kOdd>(a, b, std::make_integer_sequence<int, kWidth<V>>());
}

template <class V, int... kLane>
SPARSEPATH_INLINE V even_lanes(V a, V b, std::integer_sequence<int, kLane...> /*lanes*/) {
  return shuffle<V, 2 * kLane...>(a, b);
}
template <class V>
SPARSEPATH_INLINE V even_lanes(V a, V b) {
  return even_lanes(a, b, std::make_integer_sequence<int, kWidth<V>>());
}

template <int kRun = 1, class V>
SPARSEPATH_INLINE void transpose(V* rows) {
  if constexpr (kRun < kWidth<V>) {
    SPARSEPATH_UNROLL for (int i = 0; i < kWidth<V>; ++i) {
      if ((i & kRun) != 0) continue;
      const V even = interleave<kRun, 0>(rows[i], rows[i + kRun]);
      rows[i + kRun] = interleave<kRun, 1>(rows[i], rows[i + kRun]);
      rows[i] = even;
    }
    transpose<2 * kRun>(rows);
  }
}

// Combines lanes that are a multiple of kRun apart; every lane ends up with its class's result.
template <int kRun = 1, class V, class Combine>
SPARSEPATH_INLINE V fold(V a, Combine combine) {
  if constexpr (kRun < kWidth<V>) {
    return fold<2 * kRun>(combine(interleave<kRun, 0>(a, a), interleave<kRun, 1>(a, a)), combine);
  } else {
    return a;
  }
}
template <class V>
SPARSEPATH_INLINE V largest(V a) {
  return fold(a, [](V x, V y) { return max(x, y); });
}
template <class V>
SPARSEPATH_INLINE V smallest(V a) {
  return fold(a, [](V x, V y) { return min(x, y); });
}

// The sums of the lanes of four vectors.
template <class V>
SPARSEPATH_INLINE void sum_four(V a, V b, V c, V d, Lane<V>* sums) {
  if constexpr (kWidth<V> >= 4) {
    const V ab = interleave<1, 0>(a, b) + interleave<1, 1>(a, b);
    const V cd = interleave<1, 0>(c, d) + interleave<1, 1>(c, d);
    const V all = fold<4>(interleave<2, 0>(ab, cd) + interleave<2, 1>(ab, cd),
                          [](V x, V y) { return x + y; });
    std::memcpy(sums, &all, 4 * sizeof(Lane<V>));
  } else {
    const auto sum = [](V x) { return fold(x, [](V p, V q) { return p + q; })[0]; };
    sums[0] = sum(a), sums[1] = sum(b), sums[2] = sum(c), sums[3] = sum(d);
  }
}

// Lane k of the result is the sum of the lanes of rows[k]. There is one row for each lane.
template <int kRun = 1, class V>
SPARSEPATH_INLINE V sum_each(V* rows) {
  if constexpr (kRun < kWidth<V>) {
    SPARSEPATH_UNROLL for (int i = 0; i < kWidth<V>; i += 2 * kRun) {
      rows[i] = interleave<kRun, 0>(rows[i], rows[i + kRun]) +
                interleave<kRun, 1>(rows[i], rows[i + kRun]);
    }
    return sum_each<2 * kRun>(rows);
  } else {
    return rows[0];
  }
}

using Shorts = Pack<std::int16_t>;
using Ints = Pack<std::int32_t>;

// sum[i] + a[2i] b[2i] + a[2i+1] b[2i+1].
SPARSEPATH_INLINE Ints add_pair_products(Ints sum, Shorts a, Shorts b) {
#if defined(__AVX512BW__) && defined(__AVX512VNNI__)
  // The intrinsic makes GCC copy the accumulator twice for each use.
  __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
#elif defined(__AVX512BW__)
  return sum + (Ints)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  return sum + (Ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
  return sum + (Ints)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
  using Unsigned = Pack<std::uint32_t>;
  const auto low = [](Shorts x) { return (Ints)((Unsigned)x << 16) >> 16; };
  return sum + low(a) * low(b) + ((Ints)a >> 16) * ((Ints)b >> 16);
#endif
}

// Whether any lane of a comparison's result is set.
template <class Mask>
SPARSEPATH_INLINE bool any(Mask mask) {
#if defined(__AVX512BW__)
  return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_epi8((__m256i)mask) != 0;
#else
  return fold(mask, [](Mask x, Mask y) { return x | y; })[0] != 0;
#endif
}

}  // namespace sparsepath::simd
