// The correlations c = U'r of a pursuit, kept up to date from Gram columns alone.
//
// With q_1, q_2, ... an orthonormal basis of the picked columns, it keeps Q_i = U'q_i. Picking
// column j, whose row of the Cholesky factor is l_i = Q_i[j], gives
//
//   Q_k = (G_j - sum_i l_i Q_i) / pivot,   c <- c - z_k Q_k,
//
// in one pass that also finds the next best column. Q_k is stored before its division. A ridge adds
// to the diagonal of G, and so to entry j alone.
#pragma once

#include "sparsepath/solvers/gram/column_terms.hpp"
#include "sparsepath/solvers/gram/factor.hpp"

namespace sparsepath {

// The column with the highest upper bound on its score.
struct Leader {
  Index column;
  bool clear;  // its correlation is not zero, and it is the best by more than rounding
};

template <class T>
class GramCorrelations {
 public:
  GramCorrelations(Index features, Rule rule, bool positive)
      : features_(features),
        padded_(round_up(features, kStrip)),
        ols_(rule == Rule::kOls),
        positive_(positive),
        distances_(ols_ ? padded_ : 0) {}

  // `correlations` is overwritten.
  void start(T* correlations, const ColumnTerms<T>& terms, double rounding, double y_norm) {
    c_ = correlations;
    terms_ = &terms;
    factors_ = terms.factors();
    factor_.start(rounding, y_norm);
    std::fill_n(distances_.data(), distances_.size(), T{1});
    for (Index j = 0; ols_ && terms.ridged() && j < features_; ++j)
      distances_[j] += static_cast<T>(terms.ridge(j));
  }

  const GramFactor<T>& factor() const { return factor_; }
  const ColumnTerms<T>& terms() const { return *terms_; }
  Index features() const { return features_; }
  bool ols() const { return ols_; }
  const T* values() const { return c_; }
  T magnitude(Index j) const { return simd::max(c_[j], positive_ ? c_[j] : -c_[j]); }
  // What multiplies the magnitude in a score. Rounding of a short distance must not win a tie.
  double score_factor(Index j) const {
    if (!ols_) return terms_->score_scales()[j];
    return factors_[j] / std::sqrt(std::max(distances_[j], T{0}) + factor_.distance_error());
  }
  // Whether the column's distance counts, and could bring its score to `at_least`.
  bool may_reach_by_distance(Index j, double at_least) const {
    const double most = factors_[j] * (magnitude(j) + factor_.correlation_error());
    return ols_ && most > 0 &&
           most * most >= at_least * at_least * (distances_[j] - factor_.distance_error());
  }
  // 1 plus the squared norm of its coefficients on S, which takes a solve.
  double squared_spread(Index j, Scratch& scratch) const {
    return 1 + factor_.squared_expansion(basis_row(j), kStrip, scratch);
  }
  // score_factor(), allowing only for the rounding that this column's own distance has gathered.
  double close_score_factor(Index j, double squared_spread) const {
    const double error = std::numeric_limits<T>::epsilon() * squared_spread;
    return factors_[j] / std::sqrt(std::max(distances_[j], T{0}) + error);
  }
  // What the noise rule looks at.
  double largest_correlation(const Leader& leader) const {
    const VectorXd& score_scales = terms_->score_scales();
    double largest =
        leader.column < features_ ? score_scales[leader.column] * magnitude(leader.column) : 0;
    for (Index j = 0; ols_ && j < features_; ++j)
      largest = std::max(largest, score_scales[j] * magnitude(j));
    return largest;
  }

  // Column j's squared distance from the span. Prepares append().
  double propose(Index j, T squared_norm) {
    if (factor_.size() == factor_.capacity()) enlarge();
    return factor_.propose(basis_row(j), kStrip, squared_norm, terms_->ridge(j));
  }
  bool append(Index j, double squared_pivot, double most_amplification) {
    return factor_.append(j, squared_pivot, c_[j], most_amplification);
  }

  // Takes in the Gram column of the last column appended, which is null at the start.
  Leader update(const T* gram_column) {
    if (gram_column == nullptr)
      return ols_ ? pass<true, false>(nullptr) : pass<false, false>(nullptr);
    const Index last = factor_.size() - 1, j = factor_.columns()[last];
    const double ridge = terms_->ridge(j);
    if (ridge > 0) c_[j] -= static_cast<T>(ridge * factor_.last_z() * factor_.last_inverse_pivot());
    const Leader leader = ols_ ? pass<true, true>(gram_column) : pass<false, true>(gram_column);
    if (ridge > 0) basis_row(j)[last * kStrip] += static_cast<T>(ridge);
    return leader;
  }

  // A guess at a later pick: the best column but the last one appended and these. -1 for none.
  Index runner_up(const Index* others, Index count) const {
    V best{}, where = simd::broadcast<V>(-1), numbers = simd::lane_numbers<V>();
    const auto last = static_cast<T>(factor_.columns()[factor_.size() - 1]);
    for (Index at = 0; at < padded_; at += kLanes, numbers += static_cast<T>(kLanes)) {
      const V score = simd::abs(simd::load<V>(c_ + at)) * simd::load<V>(factors_ + at);
      if (!simd::any(score > best)) continue;
      auto better = (score > best) & (numbers != last);
      for (Index k = 0; k < count; ++k) better &= numbers != static_cast<T>(others[k]);
      where = better ? numbers : where;
      best = better ? score : best;
    }
    return static_cast<Index>(simd::largest(best == simd::largest(best) ? where : V{} - 1)[0]);
  }

 private:
  using V = simd::Pack<T>;
  static constexpr Index kLanes = simd::kLanes<T>, kStrip = kGramStrip<T>;
  static constexpr T kLeastDistance = std::numeric_limits<T>::epsilon() / 16;  // to divide by

  // Entry j of Q_1, Q_2, ..., a strip apart.
  T* basis_row(Index j) const {
    return basis_.data() + j / kStrip * factor_.capacity() * kStrip + j % kStrip;
  }

  // Upper bounds on the scores of a pack of columns: squared for the ols rule, to spare a root.
  template <bool kOls>
  struct UpperScores {
    const T* factors;
    T error, distance_error;
    decltype(V{} < V{}) magnitude_bits;

    SPARSEPATH_INLINE V operator()(Index at, V correlation, V distance) const {
      const V factor = simd::load<V>(factors + at);
      const V magnitude = simd::masked(correlation, magnitude_bits),
              most = (magnitude + error) * factor;
      if constexpr (!kOls) return most;
      const V least_distance = simd::max(distance - distance_error, V{} + kLeastDistance);
      return magnitude > 2 * error ? most * most / least_distance : V{};
    }
  };

  // For each lane, its two best scores in different strips, and the best strip's column number.
  struct LaneLeaders {
    V best{}, second{}, where{};
  };

  template <bool kOls, bool kUpdate>
  Leader pass(const T* gram_column) {
    const Index last = factor_.size() - 1, capacity = factor_.capacity(), padded = padded_;
    const T inverse = kUpdate ? static_cast<T>(factor_.last_inverse_pivot()) : 0;
    const T z = kUpdate ? static_cast<T>(factor_.last_z() * factor_.last_inverse_pivot()) : 0;
    const UpperScores<kOls> score_of{factors_, static_cast<T>(factor_.correlation_error()),
                                     static_cast<T>(factor_.distance_error()),
                                     simd::magnitude_bits<V>(positive_)};
    T *const c = c_, *const distances = distances_.data(), *strip = basis_.data();
    const T* const multipliers = factor_.last_multipliers() + (kUpdate ? last : 0);
    LaneLeaders lanes;
    V numbers = simd::lane_numbers<V>();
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
            q[k] -= multipliers[i] * simd::load<V>(stored + k * kLanes);
          }
        }
      }
      SPARSEPATH_UNROLL for (int k = 0; k < 4; ++k) {
        const Index at = first + k * kLanes;
        V value = simd::load<V>(c + at), distance = kOls ? simd::load<V>(distances + at) : V{};
        if constexpr (kUpdate) {
          simd::store(stored + k * kLanes, q[k]);
          simd::store(c + at, value -= z * q[k]);
          if constexpr (kOls)
            simd::store(distances + at, distance -= (inverse * q[k]) * (inverse * q[k]));
        }
        scores[k] = score_of(at, value, distance);
      }
      const V score = simd::max(simd::max(scores[0], scores[1]), simd::max(scores[2], scores[3]));
      lanes.second = simd::max(lanes.second, simd::min(score, lanes.best));
      lanes.where = score > lanes.best ? numbers : lanes.where;
      lanes.best = simd::max(lanes.best, score);
    }
    return find_leader(lanes, score_of);
  }

  // Finds the best lane, then the best of its four columns in that strip, and the best score of any
  // other column. It has no branches, since none could be predicted.
  template <bool kOls>
  SPARSEPATH_INLINE Leader find_leader(const LaneLeaders& lanes,
                                       const UpperScores<kOls>& score_of) const {
    const V top = simd::largest(lanes.best);
    const V latest = simd::broadcast<V>(static_cast<T>(padded_ - kStrip + kLanes - 1));
    const V winner = simd::smallest(lanes.best == top ? lanes.where : latest);
    T rival = simd::largest(lanes.where == winner ? lanes.second : lanes.best)[0];

    const auto first_of_four = static_cast<Index>(winner[0]), strip = first_of_four & -kStrip;
    T scores[kStrip];
    SPARSEPATH_UNROLL for (Index at = 0; at < kStrip; at += kLanes) {
      const V distance = kOls ? simd::load<V>(distances_.data() + strip + at) : V{};
      simd::store(scores + at, score_of(strip + at, simd::load<V>(c_ + strip + at), distance));
    }
    const T* const lane = scores + (first_of_four - strip);
    const T s0 = lane[0], s1 = lane[kLanes], s2 = lane[2 * kLanes], s3 = lane[3 * kLanes];
    const T low = simd::max(s0, s1), high = simd::max(s2, s3);
    rival = simd::max(simd::max(rival, simd::min(low, high)),
                      simd::max(simd::min(s0, s1), simd::min(s2, s3)));
    const Index upper = high > low, odd = (upper & (s3 > s2)) | (~upper & (s1 > s0));
    const Index j = first_of_four + (2 * upper + odd) * kLanes;

    const T least = magnitude(j) - score_of.error;
    const T low_score = least * factors_[j];
    const T sure =
        kOls ? low_score * low_score / (distances_[j] + score_of.distance_error) : low_score;
    return {j, top[0] > 0 && least > score_of.error && sure > rival};
  }

  void enlarge() {
    const Index old = factor_.capacity();
    const Index capacity = old + std::max<Index>(9, old / 4 * 2);  // odd, to spread in cache
    Buffer<T> basis(capacity * padded_);
    for (Index first = 0; first < padded_ && old > 0; first += kStrip)
      std::copy_n(basis_.data() + first * old, old * kStrip, basis.data() + first * capacity);
    basis_ = std::move(basis);
    factor_.enlarge(capacity);
  }

  Index features_, padded_;
  bool ols_, positive_;
  GramFactor<T> factor_;
  T* c_ = nullptr;
  const ColumnTerms<T>* terms_ = nullptr;
  const T* factors_ = nullptr;
  Buffer<T> distances_;  // the ols rule: each column's squared distance from the span
  Buffer<T> basis_;      // Q, strip by strip so that a pass reads it in order
};

}  // namespace sparsepath
