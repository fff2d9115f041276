// The LASSO on a changing support S, from the Gram matrix G in the precision T. While S and its
// signs hold, coefficients and correlations are straight lines in lambda:
//
//   x = fit - lambda rate,   U'r = end + lambda slope,   where G_SS rate = bound,
//
// and bound_j is the sign of x_j times its penalty factor. The class keeps a square R with
// R R' = G_SS^-1. A change of S adds or removes one column d of R, and moves `fit` and `rate` along
// d, and `end` and `slope` along G d. So a step is a few short products and no triangular solve.
#pragma once

#include "sparsepath/solvers/batch/dictionary.hpp"

namespace sparsepath {

template <class T>
class GramActiveSet {
 public:
  // The largest lambda at which a column enters or leaves, and that column or its position in S.
  struct Knot {
    T lambda;
    Index which;
  };

  // `factors` is infinite for a column that may not enter. `ridge` adds to the diagonal of G.
  GramActiveSet(const PaddedGram<T>& gram, const VectorXd& factors, const VectorXd& ridge,
                bool positive)
      : gram_(gram),
        ridge_(ridge),
        padded_(round_up(factors.size(), kGramStrip<T>)),
        positive_(positive),
        lines_(4 * padded_) {
    std::fill_n(this->factors(), padded_, kClosed);
    std::copy_n(factors.data(), factors.size(), this->factors());
    enlarge(2 * kLanes);
  }

  Index size() const { return size_; }
  const Index* columns() const { return columns_.data(); }
  T* fit() const { return vector(0); }
  T* rate() const { return vector(1); }
  T* bound() const { return vector(2); }
  T* end() const { return lines_.data(); }
  // |y|^2 - |r|^2 at lambda is explained() - lambda^2 curvature(), the ridge's rows included.
  double explained() const { return explained_; }
  double curvature() const { return curvature_; }

  // `correlations` is U'y, and must outlive the solve. Returns the first entry.
  Knot start(const T* correlations) {
    correlations_ = correlations;
    size_ = 0;
    explained_ = curvature_ = 0;
    std::copy_n(factors(), padded_, open());
    std::fill_n(slope(), padded_, T{0});
    return entry_after_fit();
  }

  // Returns false, and closes the column for good, if it is too near the span of S.
  bool add(Index column, T own_bound) {
    if (size_ == capacity_) enlarge(2 * capacity_);
    const Index k = size_;
    if (k % kLanes == 0) clear_pack(k);
    T *coordinates = vector(4), *d = direction();
    open()[column] = kClosed;
    const T squared_pivot = squared_distance(column);
    if (!(squared_pivot > kSmallestSquaredPivot)) return false;
    multiply(factor(0), [&](Index i) { return coordinates[i]; }, d);
    const T inverse = std::sqrt(squared_pivot) * (1 / squared_pivot);
    fit_step_ = end()[column] * inverse;
    rate_step_ = (own_bound - slope()[column]) * inverse;
    for (Index i = 0; i <= k; i += kLanes) {
      const auto last = simd::lane_numbers<V>() == static_cast<T>(k - i);
      const V values = last ? V{} + inverse : i < k ? load(d + i) * -inverse : V{};
      simd::store(d + i, values);
      simd::store(factor(k) + i, values);
      simd::store(rows(k) + i, V{});
      simd::store(bound() + i, last ? V{} + own_bound : load(bound() + i));
    }
    for (Index i = 0; i <= k; ++i) rows(i)[k] = d[i];
    columns_[k] = column;
    gram_columns_[k] = gram_.column(column);
    moved_ = ++size_;
    move(1);
    return true;
  }

  // A reflection gathers row `position` of R in its last column, and then both go.
  void remove(Index position) {
    const Index last = size_ - 1, column = columns_[position];
    T *mirror = vector(4), *image = vector(5), *d = direction();
    for (Index i = 0; i < size_; i += kLanes) simd::store(mirror + i, load(rows(position) + i));
    const T norm = std::sqrt(squares(mirror)), inverse = 1 / norm;
    multiply(factor(0), [&](Index i) { return mirror[i] * inverse; }, d);
    fit_step_ = -fit()[position] * inverse;
    rate_step_ = -rate()[position] * inverse;
    move(-1);
    end()[column] = -fit_step_ * ridge(column) * norm;
    slope()[column] = bound()[position] + rate_step_ * ridge(column) * norm;
    open()[column] = factors()[column];

    const T sign = std::copysign(T{1}, mirror[last]), scale = 1 / (norm + std::abs(mirror[last]));
    for (Index i = 0; i < size_; i += kLanes)
      simd::store(image + i, (load(d + i) + sign * load(factor(last) + i)) * scale);
    for (Index i = 0; i < size_; i += kLanes) {
      const V across = load(image + i), along = load(mirror + i);
      for (Index j = 0; j < size_; ++j) {
        simd::store(factor(j) + i, load(factor(j) + i) - across * mirror[j]);
        simd::store(rows(j) + i, load(rows(j) + i) - along * image[j]);
      }
    }
    for (Index i = 0; i < size_; i += kLanes) simd::store(rows(position) + i, load(rows(last) + i));
    for (Index j = 0; j < last; ++j) {
      factor(j)[position] = factor(j)[last];
      factor(j)[last] = rows(j)[last] = 0;
    }
    for (T* values : {fit(), rate(), bound()}) values[position] = values[last], values[last] = 0;
    columns_[position] = columns_[last];
    std::swap(d[position], d[last]);
    std::swap(gram_columns_[position], gram_columns_[last]);
    moved_ = size_--;
  }

  // The next entry, after the lines have followed the last add() or remove(), if that succeeded.
  Knot entry_after_step(bool stepped = true) {
    return pass(end(), direction(), stepped ? moved_ : 0, fit_step_, rate_step_);
  }
  // The same after any number of them, where all bounds are zero.
  Knot entry_after_fit() { return pass(correlations_, fit(), size_, 1, 0); }

  Knot next_exit() const {
    Leaders leaders;
    for (Index i = 0; i < size_; i += kLanes) {
      const V value = load(fit() + i);
      leaders.see(value * load(bound() + i) < 0 ? value / load(rate() + i) : V{});
    }
    return leaders.best();
  }

  // Sets end() to U'(y - U_S x), or to -U'U_S x without y.
  void correlate(const double* x, bool with_y) {
    std::copy_n(x, size_, direction());
    if (!with_y) std::fill_n(end(), padded_, T{0});
    pass(with_y ? correlations_ : end(), direction(), size_, 1, 0);
  }
  // x += G_SS^-1 pull. Returns how far that moves U_S x.
  double correct(const double* pull, double* x) {
    T *coordinates = vector(4), *step = vector(5);
    multiply(rows(0), [&](Index i) { return static_cast<T>(pull[i]); }, coordinates);
    multiply(factor(0), [&](Index i) { return coordinates[i]; }, step);
    for (Index i = 0; i < size_; ++i) x[i] += step[i];
    return std::sqrt(squares(coordinates));
  }
  // Of any column from the span of S. Leaves its coordinates there for add().
  T squared_distance(Index column) {
    const T* entries = gram_.column(column);
    multiply(rows(0), [&](Index i) { return entries[columns_[i]]; }, vector(4));
    return 1 + ridge(column) - squares(vector(4));
  }
  // Of a column of S from the span of the others.
  double distance(Index position) const { return 1 / std::sqrt(squares(rows(position))); }

 private:
  using V = simd::Pack<T>;
  static constexpr Index kLanes = simd::kLanes<T>, kVectors = 6;
  static constexpr T kClosed = std::numeric_limits<T>::infinity();
  static constexpr T kSmallestSquaredPivot = 512 * std::numeric_limits<T>::epsilon();

  // The largest of the values seen, and the first place that has it.
  struct Leaders {
    V values{}, places{}, next = simd::lane_numbers<V>();

    SPARSEPATH_INLINE void see(V pack) {
      places = pack > values ? next : places;
      values = simd::max(pack, values);
      next += static_cast<T>(kLanes);
    }
    SPARSEPATH_INLINE Knot best() const {
      const V top = simd::largest(values);
      return {top[0], static_cast<Index>(simd::smallest(values == top ? places : next)[0])};
    }
  };

  static SPARSEPATH_INLINE V load(const T* from) { return simd::load<V>(from); }
  T* slope() const { return lines_.data() + padded_; }
  T* open() const { return lines_.data() + 2 * padded_; }  // the factors, closed on S
  T* factors() const { return lines_.data() + 3 * padded_; }
  T ridge(Index column) const { return ridge_.size() > 0 ? static_cast<T>(ridge_[column]) : 0; }

  // Arrays over S are zero from size() to the end of that pack.
  T* vector(Index number) const { return small_.data() + number * capacity_; }
  T* direction() const { return vector(3); }
  T* factor(Index column) const { return vector(kVectors + column); }
  T* rows(Index row) const { return vector(kVectors + capacity_ + row); }  // R again, transposed

  void clear_pack(Index first) {
    for (Index i = 0; i < kVectors; ++i) simd::store(vector(i) + first, V{});
    for (Index i = 0; i < size_; ++i) {
      simd::store(factor(i) + first, V{});
      simd::store(rows(i) + first, V{});
    }
  }

  void enlarge(Index capacity) {
    Buffer<T> larger((kVectors + 2 * capacity) * capacity);
    for (Index i = 0; size_ > 0 && i < kVectors + 2 * capacity_; ++i) {
      const Index place = i < kVectors + capacity_ ? i : i - capacity_ + capacity;
      std::copy_n(vector(i), size_, larger.data() + place * capacity);
    }
    small_ = std::move(larger);
    capacity_ = capacity;
    columns_.resize(capacity);
    gram_columns_.resize(capacity);
  }

  template <class Weight>
  SPARSEPATH_INLINE void multiply(const T* matrix, const Weight& weight, T* out) const {
    const Index k = size_, stride = capacity_;
    for (Index i = 0; i < k; i += kLanes) {
      V even{}, odd{};
      Index j = 0;
      for (; j + 1 < k; j += 2) {
        even += load(matrix + j * stride + i) * weight(j);
        odd += load(matrix + (j + 1) * stride + i) * weight(j + 1);
      }
      if (j < k) even += load(matrix + j * stride + i) * weight(j);
      simd::store(out + i, even + odd);
    }
  }
  SPARSEPATH_INLINE T squares(const T* values) const {
    V sum{};
    for (Index i = 0; i < size_; i += kLanes) sum += load(values + i) * load(values + i);
    return simd::fold(sum, [](V a, V b) { return a + b; })[0];
  }

  void move(double growth) {
    for (Index i = 0; i < size_; i += kLanes) {
      simd::store(fit() + i, load(fit() + i) + fit_step_ * load(direction() + i));
      simd::store(rate() + i, load(rate() + i) + rate_step_ * load(direction() + i));
    }
    explained_ += growth * fit_step_ * fit_step_;
    curvature_ += growth * rate_step_ * rate_step_;
  }

  // With q = G_S weights: end = from - fall q, and slope += rise q. A column meets the bound on the
  // side of its `end`, at lambda = |end| / (factor - its slope towards that side).
  Knot pass(const T* from, const T* weights, Index count, T fall, T rise) {
    T *ends = end(), *slopes = slope();
    const T *factors = open(), *const *columns = gram_columns_.data();
    const T mirror = positive_ ? 0 : -1;
    Leaders leaders;
    const auto strip = [&](Index first, auto width) __attribute__((always_inline)) {
      constexpr int kPacks = decltype(width)::value;
      V q[kPacks] = {};
      for (Index i = 0; i < count; ++i) {
        const V weight = simd::broadcast<V>(weights[i]);
        SPARSEPATH_UNROLL for (int k = 0; k < kPacks; ++k) q[k] =
            simd::multiply_add(load(columns[i] + first + k * kLanes), weight, q[k]);
      }
      SPARSEPATH_UNROLL for (int k = 0; k < kPacks; ++k) {
        const Index at = first + k * kLanes;
        const V value = load(from + at) - fall * q[k], rising = load(slopes + at) + rise * q[k];
        simd::store(ends + at, value);
        simd::store(slopes + at, rising);
        const V room = load(factors + at) - (value < 0 ? -rising : rising);
        leaders.see(simd::max(value, mirror * value) / room);
      }
    };
    Index at = 0;
    for (; at + 8 * kLanes <= padded_; at += 8 * kLanes)
      strip(at, std::integral_constant<int, 8>());
    if (at < padded_) strip(at, std::integral_constant<int, 4>());
    return leaders.best();
  }

  const PaddedGram<T>& gram_;
  const VectorXd& ridge_;
  Index padded_;
  bool positive_;
  Buffer<T> lines_, small_;
  const T* correlations_ = nullptr;
  Indices columns_;
  std::vector<const T*> gram_columns_;
  Index size_ = 0, capacity_ = 0;
  // The last step: how many columns its direction has, and how far `fit` and `rate` went along it.
  Index moved_ = 0;
  T fit_step_ = 0, rate_step_ = 0;
  double explained_ = 0, curvature_ = 0;
};

}  // namespace sparsepath
