// The linearized Bregman variables on some of the columns, one row each: z' = g and
// x = kappa shrink(z, bound), where x_j is the coefficient of score_scale_j u_j and g_j is that
// column's correlation with the residual.
#pragma once

#include <numeric>

#include "sparsepath/linalg/scans.hpp"

namespace sparsepath {

struct BregmanState {
  // With no rows yet.
  BregmanState(Index outputs, bool one_sided)
      : z(MatrixXd(0, outputs)),
        x(z),
        g(z),
        integral(z),
        score_scales(VectorXd(0)),
        bounds(score_scales),
        positive(one_sided) {}

  // With every row active, at these coefficients and this gradient.
  BregmanState(const VectorXd& coefs, const VectorXd& gradient, const VectorXd& thresholds,
               Indices starts, double damping)
      : z(coefs),
        x(coefs),
        g(gradient),
        integral(VectorXd::Zero(coefs.size())),
        bounds(thresholds),
        block_starts(std::move(starts)),
        active(coefs.size()),
        kappa(damping) {
    std::iota(active.begin(), active.end(), 0);
    for_blocks([&](Index first, Index size) {
      const double norm = coefs.segment(first, size).norm();
      if (norm > 0) z.middleRows(first, size) *= 1 / kappa + bounds(first) / norm;
    });
  }

  ReusedMatrix z, x, g;
  ReusedMatrix integral;                // of x over time
  ReusedMatrix previous_x, previous_g;  // before the last iteration
  Indices columns;                      // of U, one for each row
  ReusedMatrix score_scales;            // likewise
  ReusedMatrix bounds;                  // likewise: the penalty factors, by which z is shrunk
  Indices block_starts;  // groups of rows that shrink together, then the row count; empty if none
  Indices active;        // the rows in which x is not zero
  double kappa = 1;
  bool positive = false;

  Index rows() const { return z.rows(); }
  double sign(Index row) const { return z(row, 0) > 0 ? 1 : -1; }

  // Moves these rows to the top, and fills up with zeros to one row for each of `columns`.
  void keep_rows(const Indices& stayed) {
    for (ReusedMatrix* values : {&z, &x, &g, &integral}) {
      previous_x = MatrixXd::Zero(length(columns), z.cols());
      for (Index row = 0; row < length(stayed); ++row)
        previous_x.row(row) = values->row(stayed[row]);
      values->swap(previous_x);
    }
    for (Index& row : active) {
      row = std::lower_bound(stayed.begin(), stayed.end(), row) - stayed.begin();
    }
  }

  // One step of the iteration, after which g must be renewed. Returns whether a sign changed.
  bool iterate(double step) {
    if (previous_g.rows() != rows()) previous_g = g;
    if (previous_x.rows() != rows()) previous_x = x;
    previous_x.swap(x);
    previous_g.swap(g);
    if (!(block_starts.empty() ? shrink_entries(step) : shrink_blocks(step))) return false;
    list_active();
    return true;
  }

  // Takes the last iteration back.
  void undo(double step) {
    x.swap(previous_x);
    g.swap(previous_g);
    z -= step * g;
    integral -= step * x;
    list_active();
  }

  // A gradient below this moves z by less than its rounding.
  double resolution(double step) const {
    double largest = 0;
    for (const Index row : active) largest = std::max(largest, z.row(row).norm());
    return 2 * kEpsilon * largest / step;
  }

  // Whether the gradient is below level(row) wherever x is not zero.
  template <class Level>
  bool settled(const Level& level) const {
    const auto moving = [&](Index row) {
      return (x.row(row).array() != 0 && g.row(row).array().abs() > level(row)).any();
    };
    return std::none_of(active.begin(), active.end(), moving);
  }

  // Whether x stands still. Then z moves only where x is zero, and in a straight line.
  bool stalled(double step) const {
    return settled([&](Index row) { return 2 * kEpsilon * z.row(row).norm() / step; });
  }

  // For how long a stall lasts at least.
  double time_to_entry() const {
    double time = kInfinity;
    for (Index i = 0; block_starts.empty() && i < z.size(); ++i) {
      const double speed = positive ? g(i) : std::abs(g(i));
      if (x(i) == 0 && speed > 0)
        time = std::min(time, (bounds(i % rows()) - (g(i) > 0 ? z(i) : -z(i))) / speed);
    }
    if (block_starts.empty()) return time;
    for_blocks([&](Index first, Index size) {
      const double speed = g.middleRows(first, size).norm();
      const auto duals = z.middleRows(first, size).array();
      if (speed == 0) return;
      if (x.middleRows(first, size).isZero(0)) {
        const double norm = duals.max(positive ? 0 : -kInfinity).matrix().norm();
        time = std::min(time, (bounds(first) - norm) / speed);
      }
      // In an active group, `positive` holds an entry at zero until its z is.
      for (Index row = first; positive && row < first + size; ++row) {
        if (z(row, 0) < 0 && g(row, 0) > 0) time = std::min(time, -z(row, 0) / g(row, 0));
      }
    });
    return time;
  }

  void coast(double time) {
    integral += time * x;
    z.array() += time * (x.array() == 0).select(g.array(), 0);
  }

 private:
  template <class Visit>
  void for_blocks(const Visit& visit) const {
    for (Index row = 0; block_starts.empty() && row < rows(); ++row) visit(row, 1);
    for (Index k = 0; k + 1 < length(block_starts); ++k) {
      visit(block_starts[k], block_starts[k + 1] - block_starts[k]);
    }
  }

  void list_active() {
    // Without a branch, which a large support would mispredict.
    active.resize(rows());
    Index count = 0;
    for (Index row = 0; row < rows(); ++row) {
      active[count] = row;
      bool any = false;
      for (Index v = 0; v < x.cols(); ++v) any |= x(row, v) != 0;
      count += any ? 1 : 0;
    }
    active.resize(count);
  }

  bool shrink_entries(double step) {
    double moved = 0;
    for (Index v = 0; v < z.cols(); ++v) {
      double *zs = z.col(v).data(), *xs = x.col(v).data(), *sums = integral.col(v).data();
      const double *old_xs = previous_x.col(v).data(), *gs = previous_g.col(v).data();
      const double *limits = bounds.data(), below = positive ? -kInfinity : -1, factor = kappa;
      moved = scan::largest(rows(), moved, [=](Index i, auto pack) {
        using V = decltype(pack);
        const V before = simd::load<V>(old_xs + i), bound = simd::load<V>(limits + i);
        const V dual = simd::load<V>(zs + i) + step * simd::load<V>(gs + i);
        const V after = factor * (dual - simd::min(simd::max(dual, below * bound), bound));
        simd::store(sums + i, simd::load<V>(sums + i) + step * before);
        simd::store(zs + i, dual);
        simd::store(xs + i, after);
        return before * after > 0 ? V{} : simd::abs(after - before);
      });
    }
    return moved > 0;
  }

  bool shrink_blocks(double step) {
    integral += step * previous_x;
    z += step * previous_g;
    const double lowest = positive ? 0 : -kInfinity;
    const auto allowed = [&](Index row, Index v) { return std::max(z(row, v), lowest); };
    for_blocks([&](Index first, Index size) {
      double squares = 0;
      for (Index v = 0; v < z.cols(); ++v) {
        for (Index row = first; row < first + size; ++row) squares += std::pow(allowed(row, v), 2);
      }
      const double share = size > 0 ? std::max(0.0, 1 - bounds(first) / std::sqrt(squares)) : 0;
      for (Index v = 0; v < z.cols(); ++v) {
        for (Index row = first; row < first + size; ++row)
          x(row, v) = kappa * share * allowed(row, v);
      }
    });
    return ((x.array() == 0) != (previous_x.array() == 0)).any();
  }
};

}  // namespace sparsepath
