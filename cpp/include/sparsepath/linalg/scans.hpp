// Vectorised passes over one number per column. A body takes (i, V{}) and works on the entries
// from i on, where V is a pack of doubles; the last few entries come in packs of one.
#pragma once

#include "sparsepath/linalg/simd.hpp"

namespace sparsepath::scan {

using Wide = simd::Pack<double>;
using Single = simd::Pack<double, 1>;
inline constexpr Index kLanes = simd::kLanes<double>;

// |value|, or the value itself where only positive correlations count.
template <class V>
SPARSEPATH_INLINE V magnitude(V value, bool one_sided) {
  return simd::max(value, value * (one_sided ? 1.0 : -1.0));
}

template <class Body>
double largest(Index count, double at_least, const Body& body) {
  Wide even = simd::broadcast<Wide>(at_least), odd = even;
  Index i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    even = simd::max(body(i, Wide{}), even);
    odd = simd::max(body(i + kLanes, Wide{}), odd);
  }
  double best = simd::largest(simd::max(even, odd))[0];
  for (; i < count; ++i) best = std::max(best, body(i, Single{})[0]);
  return best;
}

// The positions, in order, at which the body is at least `level`. Gives up past `most` of them.
template <class Body>
void collect(Index count, double level, const Body& body, Indices& found,
             Index most = std::numeric_limits<Index>::max()) {
  found.clear();
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Wide values = body(i, Wide{});
    if (!simd::any(values >= level)) continue;
    Index hits[kLanes], hit = 0;
    for (Index lane = 0; lane < kLanes; ++lane) {
      hits[hit] = i + lane;
      hit += values[lane] >= level ? 1 : 0;
    }
    for (Index k = 0; k < hit; ++k) found.push_back(hits[k]);
    if (length(found) > most) return;
  }
  for (; i < count; ++i) {
    if (body(i, Single{})[0] >= level) found.push_back(i);
  }
}

// A level that about `wanted` positions reach, judged from an evenly spaced sample.
template <class Body>
double level_of_top(Index count, Index wanted, const Body& body, Scratch& scratch) {
  const Index spacing = std::max<Index>(1, wanted / 24) | 1;
  auto sample = scratch.vector(ceil_div(count, spacing));
  for (Index k = 0; k < sample.size(); ++k) sample[k] = -body(k * spacing, Single{})[0];
  double* const rank = sample.data() + std::min(wanted / spacing, sample.size() - 1);
  std::nth_element(sample.data(), rank, sample.data() + sample.size());
  return -*rank;
}

}  // namespace sparsepath::scan
