// One signal's pursuit from correlations and Gram columns alone, in the precision T.
//
// With q_1, q_2, ... an orthonormal basis of the picked columns, it keeps Q_i = U'q_i. Picking
// column j, whose row of the Cholesky factor is l_i = Q_i[j], gives
//
//   Q_k = (G_j - sum_i l_i Q_i) / pivot,   z_k = c_j / pivot,   c <- c - z_k Q_k,
//
// in one pass that also finds the next best column. |r|^2 is |y|^2 - |z|^2, and the coefficients
// are solved for once, at the end. Q_k is stored before its division, which the weights take over.
#pragma once

#include "sparsepath/design/design.hpp"
#include "sparsepath/model/stop_rule.hpp"

namespace sparsepath {

template <class T>
class GramPursuit {
 public:
  using V = simd::Pack<T>;
  static constexpr Index kLanes = simd::kLanes<T>;
  static constexpr Index kStrip = 4 * kLanes;  // arrays over the columns are padded to this

  struct Pick {
    Index column;  // -1 if no correlation is above the floor
    bool clear;    // it is the best by more than rounding
  };

  // The gains as start() wants them: zero in the padding, and for each column that is not to be
  // picked.
  static void pad_gains(const VectorXd& gains, const Model& model, Buffer<T>& out) {
    const Index p = gains.size(), padded = round_up(p, kStrip);
    std::copy_n(gains.data(), p, out.reserve(padded));
    std::fill_n(out.data() + p, padded - p, T{0});
    for (const Indices* columns : {&model.include, &model.exclude}) {
      for (const Index j : *columns) {
        require(0 <= j && j < p, "include and exclude must name columns");
        out[j] = 0;
      }
    }
  }

  // `rounding` is the error of a correlation relative to |y|.
  GramPursuit(Index features, Rule rule, bool positive, double rounding)
      : padded_(round_up(features, kStrip)),
        ols_(rule == Rule::kOls),
        positive_(positive),
        rounding_(rounding),
        squares_(ols_ ? padded_ : 0) {}

  Index size() const { return size_; }
  const Index* columns() const { return columns_.data(); }
  double explained() const { return explained_; }          // |z|^2
  double amplification() const { return amplification_; }  // 1 over the smallest pivot
  // The error of a correlation, and of |y|^2 - |z|^2.
  double radius() const { return rounding_ * y_norm_ * amplification_; }
  double squared_radius() const { return radius() * y_norm_ * amplification_; }
  double correlation(Index j) const { return c_[j]; }
  double score(Index j) const { return gains_[j] * magnitude(j); }

  // `correlations` is overwritten.
  void start(T* correlations, const T* gains, double y_norm) {
    c_ = correlations;
    gains_ = gains;
    y_norm_ = y_norm;
    size_ = 0;
    explained_ = 0;
    amplification_ = 1;
    std::fill_n(squares_.data(), squares_.size(), T{1});
  }

  // Brings the correlations up to date with the last column appended, whose Gram column this is
  // (null at the start), and finds the best one.
  Pick pick(const T* gram_column) {
    if (gram_column == nullptr)
      return ols_ ? pass<true, false>(nullptr) : pass<false, false>(nullptr);
    return ols_ ? pass<true, true>(gram_column) : pass<false, true>(gram_column);
  }

  // The lowest column within rounding of the best, among those correlated above `floor`.
  Index settle_tie(double floor) const {
    const double radius = this->radius();
    const auto bound = [&](Index j, double slack) {
      const double magnitude = this->magnitude(j);
      if (magnitude <= floor || gains_[j] == 0) return 0.0;
      if (!ols_) return (magnitude + slack) * gains_[j];
      return (magnitude + slack) /
             std::sqrt(std::max<double>(squares_[j] + (slack < 0 ? square_noise() : 0), kTiny));
    };
    double sure = std::numeric_limits<double>::min();
    for (Index j = 0; j < padded_; ++j) sure = std::max(sure, bound(j, -radius));
    for (Index j = 0; j < padded_; ++j) {
      if (bound(j, radius) >= sure) return j;
    }
    return -1;
  }
  void pass_over(Index j) { c_[j] = 0; }

  // A guess at a later pick: the best column but the last one appended and these. -1 for none.
  Index runner_up(const Index* others, Index count) const {
    V best{}, where = simd::broadcast<V>(-1), numbers = simd::lane_numbers<V>();
    const auto last = static_cast<T>(columns_[size_ - 1]);
    for (Index at = 0; at < padded_; at += kLanes, numbers += static_cast<T>(kLanes)) {
      const V score = simd::abs(simd::load<V>(c_ + at)) * simd::load<V>(gains_ + at);
      if (!simd::any(score > best)) continue;
      auto better = (score > best) & (numbers != last);
      for (Index k = 0; k < count; ++k) better &= numbers != static_cast<T>(others[k]);
      where = better ? numbers : where;
      best = better ? score : best;
    }
    return static_cast<Index>(simd::largest(best == simd::largest(best) ? where : V{} - 1)[0]);
  }

  // Column j's squared distance from the span. Leaves its row ready for append().
  double squared_pivot(Index j, T squared_norm) {
    if (size_ == capacity_) enlarge();
    const T* entries = basis_.data() + j / kStrip * capacity_ * kStrip + j % kStrip;
    T* row = lower_.data() + size_ * capacity_;
    for (Index i = 0; i < size_; ++i) {
      const auto inverse = static_cast<T>(inverse_pivots_[i]);
      row[i] = entries[i * kStrip] * inverse;
      weights_[i] = row[i] * inverse;
      squared_norm -= row[i] * row[i];
    }
    return squared_norm;
  }

  // After squared_pivot(): the squared norm of that column's coefficients on the others, which is
  // how much rounding its pivot has gathered.
  double squared_expansion() {
    auto expansion = expansion_.vector(size_);
    std::copy_n(lower_.data() + size_ * capacity_, size_, expansion.data());
    backward(expansion.data());
    return expansion.squaredNorm();
  }

  void append(Index j, double squared_pivot) {
    const double inverse = std::sqrt(squared_pivot) * (1 / squared_pivot);  // not in series

    amplification_ = std::max(amplification_, inverse);
    inverse_pivots_[size_] = inverse;
    z_[size_] = c_[j] * inverse;
    explained_ += z_[size_] * z_[size_];
    columns_[size_++] = j;
  }

  void solve(double* coefs) const {
    std::copy_n(z_.data(), size_, coefs);
    backward(coefs);
  }
  // x <- (L L')^-1 x
  void solve_normal_equations(double* x) const {
    for (Index i = 0; i < size_; ++i) {
      double sum = x[i];
      for (Index k = 0; k < i; ++k) sum -= lower_[i * capacity_ + k] * x[k];
      x[i] = sum * inverse_pivots_[i];
    }
    backward(x);
  }

 private:
  static constexpr T kTiny = std::numeric_limits<T>::epsilon() / 16;

  T magnitude(Index j) const { return simd::max(c_[j], positive_ ? c_[j] : -c_[j]); }
  double square_noise() const { return rounding_ * amplification_ * amplification_; }

  void backward(double* x) const {
    for (Index i = size_ - 1; i >= 0; --i) {
      const double value = x[i] *= inverse_pivots_[i];
      const T* row = lower_.data() + i * capacity_;
      for (Index k = 0; k < i; ++k) x[k] -= row[k] * value;
    }
  }

  // Scores are upper bounds: squared for the ols rule, to spare a root.
  template <bool kOls, bool kUpdate>
  Pick pass(const T* gram_column) {
    const Index last = size_ - 1, capacity = capacity_, padded = padded_;
    const T inverse = kUpdate ? static_cast<T>(inverse_pivots_[last]) : 0;
    const T z = kUpdate ? static_cast<T>(z_[last] * inverse_pivots_[last]) : 0;
    const auto radius = static_cast<T>(this->radius());
    const auto square_noise = static_cast<T>(this->square_noise());
    const auto kept_bits = simd::magnitude_bits<V>(positive_);
    T *const c = c_, *const squares = squares_.data(), *strip = basis_.data();
    const T *const gains = gains_, *const weights = weights_.data() + (kUpdate ? last : 0);
    const auto score_of = [&](Index at, V value, V square) __attribute__((always_inline)) {
      const V gain = simd::load<V>(gains + at), magnitude = simd::masked(value, kept_bits);
      const V most = magnitude + radius;
      if constexpr (!kOls) return most * gain;
      const V score = most * most / simd::max(square - square_noise, simd::broadcast<V>(kTiny));
      return (gain > 0 ? magnitude : V{}) > 2 * radius ? score : V{};
    };
    // Each lane follows its two best strips; the best column is then found within one.
    V best{}, second{}, where{}, numbers = simd::lane_numbers<V>();
    for (Index first = 0; first < padded; first += kStrip, numbers += static_cast<T>(kStrip)) {
      V q[4], scores[4];
      T* stored = strip;
      strip += capacity * kStrip;
      if constexpr (kUpdate) {
        SPARSEPATH_UNROLL for (int k = 0; k < 4; ++k) {
          q[k] = simd::load<V>(gram_column + first + k * kLanes);
        }
        for (Index i = -last; i < 0; ++i, stored += kStrip) {
          SPARSEPATH_UNROLL for (int k = 0; k < 4; ++k) {
            q[k] -= weights[i] * simd::load<V>(stored + k * kLanes);
          }
        }
      }
      SPARSEPATH_UNROLL for (int k = 0; k < 4; ++k) {
        const Index at = first + k * kLanes;
        V value = simd::load<V>(c + at), square = kOls ? simd::load<V>(squares + at) : V{};
        if constexpr (kUpdate) {
          simd::store(stored + k * kLanes, q[k]);
          simd::store(c + at, value -= z * q[k]);
          if constexpr (kOls)
            simd::store(squares + at, square -= (inverse * q[k]) * (inverse * q[k]));
        }
        scores[k] = score_of(at, value, square);
      }
      const V score = simd::max(simd::max(scores[0], scores[1]), simd::max(scores[2], scores[3]));
      second = simd::max(second, simd::min(score, best));
      where = score > best ? numbers : where;
      best = simd::max(best, score);
    }
    const V top = simd::largest(best);
    const V latest = simd::broadcast<V>(static_cast<T>(padded - kStrip + kLanes - 1));
    const V winner = simd::smallest(best == top ? where : latest);
    T rival = simd::largest(where == winner ? second : best)[0], scores[kStrip];
    const auto leader = static_cast<Index>(winner[0]), first = leader & -kStrip;
    SPARSEPATH_UNROLL for (Index at = 0; at < kStrip; at += kLanes) {
      const V square = kOls ? simd::load<V>(squares + first + at) : V{};
      simd::store(scores + at, score_of(first + at, simd::load<V>(c + first + at), square));
    }
    const T* const lane = scores + (leader - first);
    const T s0 = lane[0], s1 = lane[kLanes], s2 = lane[2 * kLanes], s3 = lane[3 * kLanes];
    const T low = simd::max(s0, s1), high = simd::max(s2, s3);
    rival = simd::max(simd::max(rival, simd::min(low, high)),
                      simd::max(simd::min(s0, s1), simd::min(s2, s3)));
    const Index upper = high > low, odd = (upper & (s3 > s2)) | (~upper & (s1 > s0));
    const Index j = leader + (2 * upper + odd) * kLanes;
    const T least = magnitude(j) - radius;
    const T sure = kOls ? least * least / (squares[j] + square_noise) : least * gains[j];
    return {j, top[0] > 0 && least > radius && sure > rival};
  }

  void enlarge() {
    const Index capacity =
        capacity_ + std::max<Index>(9, capacity_ / 4 * 2);  // odd, to spread in cache
    Buffer<T> basis(capacity * padded_), lower(capacity * capacity);
    for (Index first = 0; first < padded_ && size_ > 0; first += kStrip) {
      std::copy_n(basis_.data() + first * capacity_, size_ * kStrip,
                  basis.data() + first * capacity);
    }
    for (Index i = 0; i < size_; ++i)
      std::copy_n(lower_.data() + i * capacity_, i, lower.data() + i * capacity);
    basis_ = std::move(basis);
    lower_ = std::move(lower);
    capacity_ = capacity;
    columns_.resize(capacity);
    inverse_pivots_.resize(capacity);
    z_.resize(capacity);
    weights_.resize(capacity);
  }

  const T* gains_ = nullptr;
  Index padded_;
  bool ols_, positive_;
  double rounding_;
  Buffer<T> squares_;  // each column's squared distance from the span
  Buffer<T> basis_;    // Q, strip by strip so that a pass reads it in order
  Buffer<T> lower_;    // row by row
  Indices columns_;
  Scratch expansion_;
  std::vector<double> inverse_pivots_, z_;
  std::vector<T> weights_;  // of the stored Q_i in the next one
  T* c_ = nullptr;
  Index size_ = 0, capacity_ = 0;
  double y_norm_ = 0, explained_ = 0, amplification_ = 1;
};

}  // namespace sparsepath
