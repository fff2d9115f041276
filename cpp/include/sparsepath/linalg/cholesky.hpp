// A Cholesky factor that follows a changing set of columns A (n by k): L L' = A'A, with L lower
// triangular. It carries the coordinates Z = L^-1 A'Y (k by m) of the right-hand sides along.
#pragma once

#include <cmath>

#include "sparsepath/linalg/kernels.hpp"

namespace sparsepath {

class Cholesky {
 public:
  explicit Cholesky(Index right_hand_sides = 1, Index capacity = 16)
      : lower_(round_up(capacity, 8), round_up(capacity, 8)),
        carried_(capacity, right_hand_sides) {}

  Index size() const { return size_; }
  // L is the lower triangle of this block.
  auto corner() const { return lower_.topLeftCorner(size_, size_); }
  auto carried() { return carried_.topRows(size_); }
  auto carried() const { return carried_.topRows(size_); }
  double pivot(Index position) const { return lower_(position, position); }

  // x <- L^-1 x and x <- L^-T x. Multiplying by a reciprocal keeps divisions off the critical path.
  void forward(Block x) const {
    for (Index v = 0; v < x.cols(); ++v) {
      double* entries = x.col(v).data();
      for (Index first = 0; first < size_; first += kPanel) {
        const Index end = std::min(size_, first + kPanel);
        double solved[kPanel];
        for (Index i = first; i < end; ++i) {
          double sum = entries[i];
          for (Index k = first; k < i; ++k) sum += lower_(i, k) * solved[k - first];
          entries[i] = sum * (1 / lower_(i, i));
          solved[i - first] = -entries[i];
        }
        if (end == size_) break;
        combinations(below(first), kPanel, size_ - end, Panel<const double>{solved, kPanel}, 1,
                     Panel<double>{entries + end, 0}, Write::kAdd);
      }
    }
  }
  void backward(Block x) const {
    for (Index v = 0; v < x.cols(); ++v) {
      double* entries = x.col(v).data();
      for (Index first = round_up(size_, kPanel) - kPanel; first >= 0; first -= kPanel) {
        const Index end = std::min(size_, first + kPanel);
        double known[kPanel] = {};
        if (end < size_) dots(below(first), kPanel, size_ - end, {entries + end, 0}, 1, {known, 0});
        for (Index i = end - 1; i >= first; --i) {
          double sum = entries[i] - known[i - first];
          for (Index k = end - 1; k > i; --k) sum -= lower_(k, i) * entries[k];
          entries[i] = sum * (1 / lower_(i, i));
        }
      }
    }
  }

  // Appends a column a, given row = L^-1 A'a and its distance `pivot` from the span of A. The
  // caller then fills in the last row of carried().
  void append(const ConstVector& row, double pivot) {
    require(row.size() == size_ && pivot > 0, "a new column needs its row and a positive pivot");
    if (size_ == lower_.rows()) {
      const Index capacity = round_up(size_ + size_ / 2, 16) + 8;  // odd multiples spread in cache
      MatrixXd larger(capacity, capacity);
      larger.topLeftCorner(size_, size_).triangularView<Eigen::Lower>() = corner();
      lower_.swap(larger);
    }
    grow(carried_, size_ + 1, carried_.cols());
    lower_.row(size_).head(size_) = row;
    lower_(size_, size_) = pivot;
    ++size_;
  }

  // Deleting a row of L leaves one entry above the diagonal in each later column. Rotations of
  // neighbouring columns clear those without changing L L'.
  void remove(Index position) {
    require(0 <= position && position < size_, "no column at this position");
    --size_;
    for (Index col = 0; col <= position; ++col) {
      double* entries = &lower_(0, col);
      std::copy(entries + position + 1, entries + size_ + 1, entries + position);
    }
    for (Index col = position; col < size_; ++col) {
      double* __restrict left = &lower_(0, col);
      double* __restrict right = &lower_(0, col + 1);  // still has the old row numbers
      const double norm = std::sqrt(left[col] * left[col] + right[col + 1] * right[col + 1]);
      const double cosine = left[col] / norm, sine = right[col + 1] / norm;
      for (Index i = col; i < size_; ++i) {
        const double a = left[i], b = right[i + 1];
        left[i] = cosine * a + sine * b;
        right[i] = cosine * b - sine * a;
      }
      for (Index v = 0; v < carried_.cols(); ++v) {
        const double a = carried_(col, v), b = carried_(col + 1, v);
        carried_(col, v) = cosine * a + sine * b;
        carried_(col + 1, v) = cosine * b - sine * a;
      }
    }
  }

  // Keeps the first `size` columns.
  void truncate(Index size) { size_ = std::min(size_, size); }

 private:
  static constexpr Index kPanel = 8;

  // A panel's columns, below its triangle.
  ColumnLines<double> below(Index first) const {
    return {{&lower_(first + kPanel, first), lower_.rows()}};
  }
  MatrixXd lower_;
  MatrixXd carried_;
  Index size_ = 0;
};

}  // namespace sparsepath
