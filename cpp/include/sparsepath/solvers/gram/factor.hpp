// The Cholesky factor L L' = U_S'U_S of the columns picked so far, in the precision T, with
// z = L^-1 U_S'y. The coefficients are L^-T z, and |r|^2 = |y|^2 - |z|^2. A ridge adds its
// weights to the diagonal of L L', and its penalty to that |r|^2.
//
// Rounding grows with |L^-1|, which can be large although no pivot is small. So, as in LINPACK's
// condition estimate, L x = (+-1, +-1, ...) is solved along the way, with signs that make x grow.
#pragma once

#include "sparsepath/tolerances.hpp"

namespace sparsepath {

template <class T>
class GramFactor {
 public:
  // `rounding` is the error of a correlation, relative to its vector's norm.
  void start(double rounding, double y_norm) {
    rounding_ = rounding;
    y_norm_ = y_norm;
    size_ = 0;
    explained_ = 0;
    amplification_ = 1;
  }

  Index size() const { return size_; }
  Index capacity() const { return capacity_; }
  const Index* columns() const { return columns_.data(); }
  double explained() const { return explained_; }  // |z|^2
  double last_z() const { return z_[size_ - 1]; }
  double last_inverse_pivot() const { return inverse_pivots_[size_ - 1]; }
  // The last row of L over the pivots.
  const T* last_multipliers() const { return multipliers_.data(); }

  // An estimate of |L^-1|, and at least 1 over the smallest pivot.
  double amplification() const { return amplification_; }
  // The error of a correlation with r, to first order and in full. The second order comes from
  // large coefficients of both y and the column on S.
  double first_order_error() const { return rounding_ * y_norm_ * amplification_; }
  double correlation_error() const {
    return first_order_error() * std::max(1.0, amplification_ / 8);
  }
  // The error of a unit column's squared distance from the span, and of |y|^2 - |z|^2.
  double distance_error() const { return rounding_ * amplification_ * amplification_; }
  double residual_error() const { return distance_error() * y_norm_ * y_norm_; }

  // Starts a new row of L from pivot_i L(k, i), `stride` apart. Returns the squared pivot.
  double propose(const T* unscaled_row, Index stride, T squared_norm, double ridge) {
    ridge_[size_] = ridge;
    squared_norm += static_cast<T>(ridge);
    T* row = lower_.data() + size_ * capacity_;
    T known = 0;
    for (Index i = 0; i < size_; ++i) {
      const auto inverse = static_cast<T>(inverse_pivots_[i]);
      row[i] = unscaled_row[i * stride] * inverse;
      multipliers_[i] = row[i] * inverse;
      squared_norm -= row[i] * row[i];
      known += row[i] * probe_[i];
    }
    probe_[size_] = -known - std::copysign(T{1}, known);
    return squared_norm;
  }

  // Completes that row, unless the amplification would then pass its limit.
  bool append(Index column, double squared_pivot, double correlation, double most_amplification) {
    if (squared_pivot <= 0) return false;
    // The root and the division run side by side.
    const double inverse = std::sqrt(squared_pivot) * (1 / squared_pivot);
    const double growth = probe_[size_] * inverse;
    const double amplification = std::max(inverse, std::abs(growth) / kUsualGrowth);
    if (!(amplification <= most_amplification)) return false;
    amplification_ = std::max(amplification_, amplification);
    probe_[size_] = static_cast<T>(growth);
    inverse_pivots_[size_] = inverse;
    z_[size_] = correlation * inverse;
    explained_ += z_[size_] * z_[size_];
    columns_[size_++] = column;
    return true;
  }

  void solve(double* coefs) const {
    std::copy_n(z_.data(), size_, coefs);
    backward(coefs);
  }
  // The squared norm of a column's coefficients on S, from its row as propose() takes it.
  double squared_expansion(const T* unscaled_row, Index stride, Scratch& scratch) const {
    auto expansion = scratch.vector(size_);
    for (Index i = 0; i < size_; ++i) expansion[i] = unscaled_row[i * stride] * inverse_pivots_[i];
    backward(expansion.data());
    return expansion.squaredNorm();
  }
  double ridge(Index position) const { return ridge_[position]; }
  double penalty(const double* coefs) const {
    double sum = 0;
    for (Index i = 0; i < size_; ++i) sum += ridge_[i] * coefs[i] * coefs[i];
    return sum;
  }
  // x <- L^-1 x and x <- L^-T x
  void forward(double* x) const {
    for (Index i = 0; i < size_; ++i) {
      double sum = x[i];
      for (Index k = 0; k < i; ++k) sum -= lower_[i * capacity_ + k] * x[k];
      x[i] = sum * inverse_pivots_[i];
    }
  }
  void backward(double* x) const {
    for (Index i = size_ - 1; i >= 0; --i) {
      const double value = x[i] *= inverse_pivots_[i];
      const T* row = lower_.data() + i * capacity_;
      for (Index k = 0; k < i; ++k) x[k] -= row[k] * value;
    }
  }

  void enlarge(Index capacity) {
    Buffer<T> lower(capacity * capacity);
    for (Index i = 0; i < size_; ++i)
      std::copy_n(lower_.data() + i * capacity_, i, lower.data() + i * capacity);
    lower_ = std::move(lower);
    capacity_ = capacity;
    columns_.resize(capacity);
    inverse_pivots_.resize(capacity);
    z_.resize(capacity);
    ridge_.resize(capacity);
    multipliers_.resize(capacity);
    probe_.resize(capacity);
  }

 private:
  static constexpr double kUsualGrowth = 4;  // of x over 1 / pivot, where nothing is hidden

  Buffer<T> lower_;  // row by row
  Indices columns_;
  std::vector<double> inverse_pivots_, z_, ridge_;
  std::vector<T> multipliers_, probe_;  // the probe is x
  Index size_ = 0, capacity_ = 0;
  double rounding_ = 0, y_norm_ = 0, explained_ = 0, amplification_ = 1;
};

}  // namespace sparsepath
