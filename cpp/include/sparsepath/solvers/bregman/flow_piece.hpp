// The damped flow in closed form while its active set A is fixed. With G_AA = V diag(l) V',
// q = V'g_A(0), rates k = kappa l, f(u) = (1 - exp(-k u)) / k and F the integral of f:
//
//   x_A(u) = x_A(0) + kappa V (q f(u))
//   g(u)   = g(0) - kappa G_:A V (q f(u))
//   z(u)   = z(0) + u g(0) - kappa G_:A V (q F(u))
//
// The iteration with step h obeys the same formulas at u = 0, h, 2h, ..., with (1 - k h)^(u / h) in
// place of exp(-k u), and with sums in place of integrals.
//
// Only the directions that g_A(0) reaches matter, and Lanczos finds those without a full
// eigendecomposition. It blurs every rate by the rounding of the fastest, so columns of very
// different lengths get Jacobi's method instead.
#pragma once

#include "sparsepath/linalg/jacobi.hpp"
#include "sparsepath/linalg/kernels.hpp"
#include "sparsepath/linalg/lanczos.hpp"
#include "sparsepath/solvers/bregman/state.hpp"

namespace sparsepath {

class FlowPiece {
 public:
  // Starts from this state. gram(row) is the Gram column, over all rows, of an active row.
  // `step` is 0 for the flow.
  // Returns how long the piece is valid: `wanted`, or for ever. Short pieces need fewer directions.
  double start(const BregmanState& state, const std::function<const double*(Index)>& gram,
               double wanted, double step = 0) {
    step_ = step;
    origin_.active.reserve(state.active.capacity());
    origin_.columns.reserve(state.columns.capacity());
    origin_ = state;
    const Indices& active = origin_.active;
    const Index rows = state.rows(), k = length(active);
    lines_.clear();
    for (const Index row : active) lines_.push_back(gram(row));
    auto gradient = gradient_.vector(k);
    for (Index a = 0; a < k; ++a) gradient[a] = state.g(active[a], 0);
    bool for_ever = true;
    if (is_graded(state.kappa * wanted)) {
      find_all_modes(gradient);
    } else {
      for_ever = find_reached_modes(gradient, state.kappa * wanted);
    }
    // kappa G V diag(q) on every row; for events, the active rows get V diag(q) instead.
    const auto shapes = shapes_.matrix(k, modes_);
    auto effects = effects_.matrix(rows, modes_), loads = loads_.matrix(rows, modes_);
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

  bool stable() const {
    return std::all_of(values_.begin(), values_.end(),
                       [&](double value) { return step_ * origin_.kappa * value < 2; });
  }

  // Prepares safe_time() and time_above() for time u.
  void look_at(double u) {
    const auto weights = weights_at(u);
    const Index rows = origin_.rows();
    grow(sums_, rows, kWeights);
    mix(loads_.matrix(rows, modes_), weights.leftCols(3), sums_.topLeftCorner(rows, 3));
    mix(sizes_.matrix(rows, modes_), weights.rightCols(2), sums_.topRightCorner(rows, 2));
    u_ = u;
  }

  // A time within which no |z_j| crosses its bound. With the gap to that crossing, its slope, and a
  // bound on its curvature, a parabola gives it. Such steps converge on the first root as fast as
  // Newton's, and cannot jump over one that only grazes.
  //
  // Rows that have just crossed go to `crossing`. A row counts as across only when it is past its
  // bound by its rounding, so none can chatter. That grows with `travel`, a bound on u |r|.
  double safe_time(double travel, Indices& crossing) const {
    crossing.clear();
    double time = kInfinity;
    bool crossed = false;
    const auto limit = [&](Index row, double gap, double closing, double curvature, double noise) {
      crossed = crossed || gap <= -noise / 2;
      if (gap <= -noise / 2 || (gap <= 16 * noise && closing > 0)) crossing.push_back(row);
      gap = std::max(gap + noise, 0.0);
      if (std::isfinite(time) && time * (closing + curvature * time / 2) <= gap) return;
      const double root = std::sqrt(closing * closing + 2 * curvature * gap);
      if (closing > 0) {
        time = std::min(time, 2 * gap / (closing + root));
      } else if (curvature > 0) {
        time = std::min(time, (root - closing) / curvature);
      }
    };
    const double active_noise =
        tolerance::kSameKnot * (1 + origin_.x.lpNorm<Eigen::Infinity>()) / origin_.kappa;
    for (Index row = 0; row < origin_.rows(); ++row) {
      const auto [value, slope, curvature] = approach(row);
      if (is_active(row)) {
        limit(row, origin_.sign(row) * value, -origin_.sign(row) * slope, curvature, active_noise);
      } else {
        const double bound = origin_.bounds(row);
        const double noise = tolerance::kSameKnot * (bound + travel * origin_.score_scales(row));
        limit(row, bound - value, slope, curvature, noise);
        if (!origin_.positive) limit(row, bound + value, -slope, curvature, noise);
      }
    }
    if (!crossed) crossing.clear();  // those were only close
    return time;
  }

  // A time for which some row's gradient over its bound stays above this level.
  double time_above(double level) const {
    double time = 0;
    for (Index row = 0; row < origin_.rows(); ++row) {
      const auto [value, slope, curvature] = approach(row);
      const double excess =
          (origin_.positive ? slope : std::abs(slope)) - level * origin_.bounds(row);
      if (excess > 0) time = std::max(time, excess / curvature);
    }
    return time;
  }

  // A bound on |r - r(0)| up to time u. A mode that overshoots is furthest after one step.
  double movement(double u) const {
    double squares = 0;
    for (Index i = 0; i < modes_; ++i) {
      const double change =
          origin_.kappa * std::max(step_, integrated(rate(i), u)) * coordinates_[i];
      squares += values_[i] * change * change;
    }
    return std::sqrt(squares);
  }

  // Moves a copy of the starting state to time u. The flow keeps an active z at its bound.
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
      const double excess = step_ > 0 ? state.x(row, 0) / origin_.kappa : 0;
      state.z(row, 0) = origin_.sign(row) * origin_.bounds(row) + excess;
    }
  }

 private:
  static constexpr double kGraded = 1e7;  // a ratio of rates that leaves the slower nine digits

  enum Weight : std::uint8_t { kTwice, kOnce, kDecay, kDecaySize, kRateTimesDecaySize, kWeights };

  struct Approach {
    double value;      // z on an idle row, x / kappa on an active one
    double slope;      // its derivative, which is g
    double curvature;  // a bound on its second derivative from then on
  };
  Approach approach(Index row) const {
    if (is_active(row)) {
      return {origin_.x(row, 0) / origin_.kappa + sums_(row, kOnce), sums_(row, kDecay),
              sums_(row, kRateTimesDecaySize)};
    }
    const double g = origin_.g(row, 0);
    return {origin_.z(row, 0) + u_ * g + sums_(row, kTwice), g + sums_(row, kOnce),
            sums_(row, kDecaySize)};
  }

  // Whether the rounding of the longest active column's rate would show, both in the shortest's
  // rate and within this time.
  bool is_graded(double time) const {
    double least = kInfinity, most = 0;
    for (Index a = 0; a < length(lines_); ++a) {
      least = std::min(least, lines_[a][origin_.active[a]]);
      most = std::max(most, lines_[a][origin_.active[a]]);
    }
    return most > kGraded * std::max(least, 1 / time);
  }

  // These two find l, q, the shapes V diag(q) and their effects G V diag(q). This one returns
  // whether they hold beyond `time`.
  bool find_reached_modes(const ConstVector& gradient, double time) {
    const auto apply = [this](const ConstVector& in, Eigen::Ref<VectorXd> out) {
      multiply(in, out);
    };
    modes_ = 0;
    const bool for_ever = lanczos_.run(apply, gradient, gradient.size(), time);
    values_.resize(modes_);
    coordinates_.resize(modes_);
    if (modes_ == 0) return for_ever;
    auto turn = turn_.matrix(modes_, modes_);  // from Lanczos's basis to V diag(q)
    for (Index i = 0; i < modes_; ++i) {
      values_[i] = lanczos_.value(i);
      coordinates_[i] = lanczos_.start_coordinate(i);
      turn.col(i) = lanczos_.rotation().col(i) * coordinates_[i];
    }
    mix(lanczos_.basis(), turn, shapes_.matrix(gradient.size(), modes_));
    mix(products_.topLeftCorner(origin_.rows(), modes_), turn,
        effects_.matrix(origin_.rows(), modes_));
    return for_ever;
  }
  void find_all_modes(const ConstVector& gradient) {
    const Index rows = origin_.rows();
    modes_ = gradient.size();
    grow(products_, rows, modes_);
    auto gram = turn_.matrix(modes_, modes_), shapes = shapes_.matrix(modes_, modes_);
    for (Index a = 0; a < modes_; ++a) {
      std::copy_n(lines_[a], rows, &products_(0, a));
      for (Index b = 0; b <= a; ++b) gram(a, b) = gram(b, a) = lines_[a][origin_.active[b]];
    }
    diagonalise(gram, shapes);
    values_.resize(modes_);
    coordinates_.resize(modes_);
    for (Index i = 0; i < modes_; ++i) {
      values_[i] = std::max(0.0, gram(i, i));
      coordinates_[i] = shapes.col(i).dot(gradient);
      shapes.col(i) *= coordinates_[i];
    }
    mix(products_.topLeftCorner(rows, modes_), shapes, effects_.matrix(rows, modes_));
  }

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

  double rate(Index mode) const { return origin_.kappa * values_[mode]; }
  // 1 - exp(-rate u), and f.
  double decayed(double rate, double u) const {
    if (step_ == 0) return -std::expm1(-rate * u);
    const double share = rate * step_, count = std::round(u / step_);
    return share < 0.5 ? -std::expm1(count * std::log1p(-share)) : 1 - std::pow(1 - share, count);
  }
  double integrated(double rate, double u) const { return rate > 0 ? decayed(rate, u) / rate : u; }

  // F, f, f', |f'| and |f''| for each mode.
  Eigen::Map<MatrixXd> weights_at(double u) {
    auto weights = weights_.matrix(modes_, kWeights);
    for (Index i = 0; i < modes_; ++i) {
      const double k = rate(i), gone = decayed(k, u), once = k > 0 ? gone / k : u;
      const bool cancels = k * u < 0.2;  // in F = (u - f) / k, so its Taylor series is used
      double series = 0;
      for (int term = 12; cancels && term >= 2; --term) {
        series = (u - (term - 1) * step_) / term * (1 - k * series);
      }
      weights.row(i) << (cancels ? u * series : (u - once) / k), once, 1 - gone, std::abs(1 - gone),
          k * std::abs(1 - gone);
    }
    return weights;
  }

  static void mix(const ConstBlock& matrix, const ConstBlock& weights, Block out) {
    combinations(ColumnLines<double>{reading(matrix)}, matrix.cols(), matrix.rows(),
                 reading(weights), weights.cols(), writing(out));
  }

  BregmanState origin_{1, false};
  Lanczos lanczos_;
  Index modes_ = 0;
  double u_ = 0, step_ = 0;
  std::vector<double> values_, coordinates_;  // l and q
  std::vector<const double*> lines_;
  std::vector<char> is_active_;
  MatrixXd sums_, products_;
  Scratch turn_, gradient_, shapes_, effects_, loads_, sizes_, weights_, changes_;
};

}  // namespace sparsepath
