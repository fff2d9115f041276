// The damped flow in closed form while its active set A is fixed. With G_AA = V diag(l) V',
// q = V'g_A(0), rates k = kappa l, f(u) = (1 - exp(-k u)) / k and F the integral of f:
//
//   x_A(u) = x_A(0) + kappa V (q f(u))
//   g(u)   = g(0) - kappa G_:A V (q f(u))
//   z(u)   = z(0) + u g(0) - kappa G_:A V (q F(u))
//
// Only the directions that g_A(0) reaches matter, and Lanczos finds those without a full
// eigendecomposition.
#pragma once

#include "sparsepath/linalg/kernels.hpp"
#include "sparsepath/linalg/lanczos.hpp"
#include "sparsepath/solvers/bregman/state.hpp"

namespace sparsepath {

class FlowPiece {
 public:
  // The flow's slopes at one time, for each row: see approach().
  struct Approach {
    double value;      // z on an idle row, x / kappa on an active one
    double slope;      // its derivative
    double curvature;  // a bound on its second derivative from then on
  };

  // Starts from this state. gram(row) is the Gram column, over all rows, of an active row.
  // Returns how long the piece is valid: `wanted`, or for ever. Short pieces need fewer directions.
  double start(const BregmanState& state, const std::function<const double*(Index)>& gram,
               double wanted) {
    origin_.active.reserve(state.active.capacity());
    origin_ = state;
    const Indices& active = origin_.active;
    const Index rows = state.rows(), k = length(active);
    lines_.clear();
    for (const Index row : active) lines_.push_back(gram(row));
    auto gradient = gradient_.vector(k);
    for (Index a = 0; a < k; ++a) gradient[a] = state.g(active[a], 0);
    const auto apply = [this](const ConstVector& in, Eigen::Ref<VectorXd> out) {
      multiply(in, out);
    };
    modes_ = 0;
    const bool for_ever = lanczos_.run(apply, gradient, k, state.kappa * wanted);
    auto turn = turn_.matrix(modes_, modes_);  // from Lanczos's basis to V diag(q)
    if (modes_ > 0) turn = lanczos_.rotation();
    for (Index i = 0; i < modes_; ++i) turn.col(i) *= lanczos_.start_coordinate(i);
    // kappa G V diag(q) on every row; for events, the active rows get V diag(q) instead.
    auto shapes = shapes_.matrix(k, modes_);
    auto effects = effects_.matrix(rows, modes_), loads = loads_.matrix(rows, modes_);
    if (modes_ > 0) {
      mix(lanczos_.basis(), turn, shapes);
      mix(products_.topLeftCorner(rows, modes_), turn, effects);
    }
    effects *= state.kappa;
    loads = -effects;
    make_room(is_active_, rows);
    is_active_.assign(rows, 0);
    for (Index a = 0; a < k; ++a) {
      loads.row(active[a]) = shapes.row(a);
      is_active_[active[a]] = 1;
    }
    sizes_.matrix(rows, modes_) = loads.cwiseAbs();
    if (for_ever) return kInfinity;
    return wanted;
  }

  bool is_active(Index row) const { return is_active_[row] != 0; }

  // Prepares approach() for time u.
  void look_at(double u) {
    const auto weights = weights_at(u);
    const Index rows = origin_.rows();
    grow(sums_, rows, 5);
    mix(loads_.matrix(rows, modes_), weights.leftCols(3), sums_.topLeftCorner(rows, 3));
    mix(sizes_.matrix(rows, modes_), weights.middleCols(kDecay, 2), sums_.topRightCorner(rows, 2));
    u_ = u;
  }
  Approach approach(Index row) const {
    if (is_active(row)) {
      return {origin_.x(row, 0) / origin_.kappa + sums_(row, kOnce), sums_(row, kDecay),
              sums_(row, 4)};
    }
    const double g = origin_.g(row, 0);
    return {origin_.z(row, 0) + u_ * g + sums_(row, kTwice), g + sums_(row, kOnce), sums_(row, 3)};
  }

  // |r(u) - r(0)|, which only grows.
  double movement(double u) const {
    double squares = 0;
    for (Index i = 0; i < modes_; ++i) {
      const double change = origin_.kappa * integrated(rate(i), u) * lanczos_.start_coordinate(i);
      squares += lanczos_.value(i) * change * change;
    }
    return std::sqrt(squares);
  }

  // Moves a copy of the starting state to time u. z is only kept up on idle rows.
  void write(double u, BregmanState& state) {
    const auto weights = weights_at(u);
    const Indices& active = origin_.active;
    auto changes = changes_.matrix(origin_.rows(), 2);
    mix(effects_.matrix(origin_.rows(), modes_), weights.leftCols(2), changes);
    state.g = origin_.g - changes.col(kOnce);
    state.z = origin_.z + u * origin_.g - changes.col(kTwice);
    mix(shapes_.matrix(length(active), modes_), weights.leftCols(2),
        changes.topRows(length(active)));
    for (Index a = 0; a < length(active); ++a) {
      const Index row = active[a];
      state.x(row, 0) = origin_.x(row, 0) + origin_.kappa * changes(a, kOnce);
      state.integral(row, 0) =
          origin_.integral(row, 0) + u * origin_.x(row, 0) + origin_.kappa * changes(a, kTwice);
      state.z(row, 0) = origin_.z(row, 0);
    }
  }

 private:
  enum Weight : std::uint8_t { kTwice, kOnce, kDecay, kRateTimesDecay };

  // out = G_AA in. The product on all rows is kept as one more column of products_.
  void multiply(const ConstVector& in, Eigen::Ref<VectorXd> out) {
    constexpr Index kBundle = 16;  // few enough lines for the prefetcher to follow
    const Index rows = origin_.rows(), k = in.size();
    grow(products_, rows, modes_ + 1);
    double* product = &products_(0, modes_++);
    for (Index first = 0; first < k; first += kBundle) {
      combinations([&](Index l) { return PlainLine<double>{lines_[first + l]}; },
                   std::min(kBundle, k - first), rows, Panel<const double>{in.data() + first, 0}, 1,
                   Panel<double>{product, 0}, first == 0 ? Write::kAssign : Write::kAdd);
    }
    for (Index a = 0; a < k; ++a) out[a] = product[origin_.active[a]];
  }

  double rate(Index mode) const { return origin_.kappa * lanczos_.value(mode); }
  static double integrated(double rate, double u) {
    return rate > 0 ? -std::expm1(-rate * u) / rate : u;
  }

  // F, f, f' and -f'' for each mode.
  Eigen::Map<MatrixXd> weights_at(double u) {
    auto weights = weights_.matrix(modes_, 4);
    for (Index i = 0; i < modes_; ++i) {
      const double a = rate(i) * u, once = integrated(rate(i), u),
                   decay = a < 200 ? std::exp(-a) : 0;  // never denormal
      double series = 0;  // (a - 1 + exp(-a)) / a^2, where that would cancel
      for (int term = 12; a < 0.2 && term >= 2; --term) series = (1 - a * series) / term;
      weights.row(i) << (a < 0.2 ? u * u * series : (u - once) / rate(i)), once, decay,
          rate(i) * decay;
    }
    return weights;
  }

  static void mix(const ConstBlock& matrix, const ConstBlock& weights, Block out) {
    combinations(ColumnLines<double>{reading(matrix)}, matrix.cols(), matrix.rows(),
                 reading(weights), weights.cols(), writing(out));
  }

  BregmanState origin_;
  Lanczos lanczos_;
  Index modes_ = 0;
  double u_ = 0;
  std::vector<const double*> lines_;
  std::vector<char> is_active_;
  MatrixXd sums_, products_;
  Scratch turn_, gradient_, shapes_, effects_, loads_, sizes_, weights_, changes_;
};

}  // namespace sparsepath
