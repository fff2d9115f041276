// The linearized Bregman variables on some of the columns, one row each: z' = g and
// x = kappa shrink(z), where x_j is the coefficient of gain_j u_j and g_j is that column's
// correlation with the residual.
#pragma once

#include "sparsepath/linalg/scans.hpp"

namespace sparsepath {

struct BregmanState {
  Elastic z, x, g;
  Elastic integral;      // of x over time
  Indices block_starts;  // groups of rows that shrink together, then the row count; empty if none
  Indices active;        // the rows in which x is not zero
  double kappa = 1;
  bool positive = false;

  Index rows() const { return z.rows(); }

  // One step of the iteration; g is left for the caller to renew. Returns whether a sign changed.
  bool iterate(double step) {
    if (!(block_starts.empty() ? shrink_entries(step) : shrink_blocks(step))) return false;
    active.clear();
    for (Index row = 0; row < rows(); ++row) {
      if (x(row, 0) != 0 || !x.row(row).isZero(0)) active.push_back(row);
    }
    return true;
  }

  // The number of steps that can be skipped because x stands still: z no longer moves where x is
  // not zero, and elsewhere it moves in a straight line that has not reached the bound.
  double stalled_steps(double step) const {
    for (const Index row : active) {
      if (step * g.row(row).norm() > 2 * kEpsilon * z.row(row).norm()) return 0;
    }
    double steps = kInfinity;
    for_blocks([&](Index first, Index size) {
      if (!x.middleRows(first, size).isZero(0)) return;
      const double place = positive ? z(first, 0) : z.middleRows(first, size).norm();
      const double speed = positive ? g(first, 0) : g.middleRows(first, size).norm();
      if (speed > 0) steps = std::min(steps, (1 - place) / (step * speed) - 1);
    });
    return std::max(0.0, std::floor(steps));
  }

  void coast(double time) {
    integral += time * x;
    for (const Index row : active) g.row(row).setZero();
    z += time * g;
  }

  template <class Visit>
  void for_blocks(const Visit& visit) const {
    for (Index row = 0; block_starts.empty() && row < rows(); ++row) visit(row, 1);
    for (Index k = 0; k + 1 < length(block_starts); ++k) {
      visit(block_starts[k], block_starts[k + 1] - block_starts[k]);
    }
  }

 private:
  bool shrink_entries(double step) {
    double *zs = z.data(), *xs = x.data(), *sums = integral.data();
    const double *gs = g.data(), lowest = positive ? -kInfinity : -1, factor = kappa;
    return scan::largest(z.size(), 0, [=](Index i, auto pack) {
             using V = decltype(pack);
             const V before = simd::load<V>(xs + i);
             const V moved = simd::load<V>(zs + i) + step * simd::load<V>(gs + i);
             const V after = factor * (moved - simd::min(simd::max(moved, V{} + lowest), V{} + 1));
             simd::store(sums + i, simd::load<V>(sums + i) + step * before);
             simd::store(zs + i, moved);
             simd::store(xs + i, after);
             return before * after > 0 ? V{} : simd::abs(after - before);
           }) > 0;
  }

  bool shrink_blocks(double step) {
    integral += step * x;
    z += step * g;
    bool changed = false;
    for_blocks([&](Index first, Index size) {
      const double norm = z.middleRows(first, size).norm();
      const bool was_active = !x.middleRows(first, size).isZero(0);
      if (norm <= 1 && !was_active) return;
      for (Index v = 0; v < x.cols(); ++v) {
        for (Index row = first; row < first + size; ++row) {
          const double after = norm > 1 ? kappa * (1 - 1 / norm) * z(row, v) : 0;
          changed = changed || (after == 0) != (x(row, v) == 0);
          x(row, v) = after;
        }
      }
    });
    return changed;
  }
};

}  // namespace sparsepath
