// A view of a dense float or double matrix, row-major or column-major. Arithmetic is in double.
#pragma once

#include "sparsepath/design/matrix.hpp"
#include "sparsepath/linalg/products.hpp"

namespace sparsepath {

template <class T>
class DenseMatrix final : public Matrix {
 public:
  // `stride` separates the contiguous lines: rows if `row_major`, else columns.
  DenseMatrix(const T* data, Index rows, Index cols, bool row_major, Index stride,
              bool may_copy = true)
      : Matrix(rows, cols,
               {Storage::kDense, std::numeric_limits<T>::epsilon(), 1, row_major, may_copy, true}),
        lines_{data, stride} {}

  // Views an Eigen matrix, map or block, which must outlive this object.
  template <class Derived>
  explicit DenseMatrix(const Eigen::DenseBase<Derived>& X)
      : DenseMatrix(X.derived().data(), X.rows(), X.cols(), Derived::IsRowMajor,
                    X.derived().outerStride()) {
    require(X.derived().innerStride() == 1, "the rows or the columns of X must be contiguous");
  }
  template <class Derived>
  explicit DenseMatrix(Eigen::PlainObjectBase<Derived>&&) = delete;

  // One pass, about the heaviest row's entries so that a large offset does not cancel.
  Moments moments(const VectorXd& weights, bool centre, Runtime& runtime) const override {
    Moments moments{VectorXd::Zero(cols()), VectorXd(cols())};
    if (centre) {
      Index heaviest = 0;
      weights.maxCoeff(&heaviest);
      for (Index j = 0; j < cols(); ++j) moments.mean[j] = entry(heaviest, j);
    }
    MatrixXd sums(cols(), centre ? 2 : 1);
    Scratch scratch;
    correlate_as<true>(weights.replicate(1, sums.cols()), moments.mean, sums, scratch, runtime);
    const auto squares = sums.col(sums.cols() - 1);
    moments.norm = squares;
    if (centre) {
      const double total = weights.sum();
      moments.mean += sums.col(0) / total;
      moments.norm -= sums.col(0).cwiseAbs2() / total;
    }
    Indices doubtful;
    const bool safe =
        tolerance::is_safe_square(squares.minCoeff()) && tolerance::is_safe_square(squares.sum());
    for (Index j = 0; (centre || !safe) && j < cols(); ++j) {
      if (!tolerance::is_safe_square(squares[j]) || moments.norm[j] < squares[j] / 16)
        doubtful.push_back(j);
    }
    moments.norm = moments.norm.cwiseSqrt();
    measure_carefully(doubtful, weights, centre, moments, runtime);
    return moments;
  }

  void read(Index first_row, Index first_col, Block out) const override {
    if (traits().row_major && out.cols() == 1) {
      out.col(0) =
          Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, 1>, 0, Eigen::InnerStride<>>(
              &lines_(first_col, first_row), out.rows(), Eigen::InnerStride<>(lines_.stride))
              .template cast<double>();
      return;
    }
    if (traits().row_major) return transpose(lines_.from(first_col, first_row), out);
    for (Index j = 0; j < out.cols(); ++j) {
      std::copy_n(&lines_(first_row, first_col + j), out.rows(), &out(0, j));
    }
  }

  void round(Index first_row, Index first_col, Index rows, Index cols,
             const Rounding& rounding) const override {
    if (traits().row_major)
      return round_rows(lines_.from(first_col, first_row), rows, cols, rounding);
    round_columns(lines_.from(first_row, first_col), rows, cols, rounding);
  }

  void correlate(const ConstBlock& vectors, const VectorXd& shift, Block out, Scratch& scratch,
                 Runtime& runtime) const override {
    correlate_as<false>(vectors, shift, out, scratch, runtime);
  }
  void multiply(const ConstBlock& coefs, const VectorXd& shift, Block out, Scratch& scratch,
                Runtime& runtime) const override {
    shifted_product<false>(!traits().row_major, coefs, shift, out, scratch, runtime);
  }

 private:
  struct ShiftedColumn {
    const T* data;
    double shift;
    template <class V>
    SPARSEPATH_INLINE V at(Index i) const {
      return simd::load<V>(data + i) - shift;
    }
  };
  struct ShiftedRow {
    const T* data;
    const double* shift;
    template <class V>
    SPARSEPATH_INLINE V at(Index j) const {
      return simd::load<V>(data + j) - simd::load<V>(shift + j);
    }
  };

  double entry(Index i, Index j) const { return traits().row_major ? lines_(j, i) : lines_(i, j); }

  template <bool kSquares>
  void correlate_as(const ConstBlock& in, const VectorXd& shift, Block out, Scratch& scratch,
                    Runtime& runtime) const {
    const bool combining = traits().row_major;
    if (shift.cwiseAbs().sum() != 0) {
      return shifted_product<kSquares>(combining, in, shift, out, scratch, runtime);
    }
    const auto line = [lines = lines_](Index l, Index i) { return PlainLine<T>{&lines(i, l)}; };
    product<kSquares>(line, combining, in, out, scratch, runtime);
  }

  template <bool kSquares>
  void shifted_product(bool combining, const ConstBlock& in, const VectorXd& shift, Block out,
                       Scratch& scratch, Runtime& runtime) const {
    const auto column = [lines = lines_, means = shift.data()](Index j, Index i) {
      return ShiftedColumn{&lines(i, j), means[j]};
    };
    const auto row = [lines = lines_, means = shift.data()](Index i, Index j) {
      return ShiftedRow{&lines(j, i), means + j};
    };
    if (traits().row_major) return product<kSquares>(row, combining, in, out, scratch, runtime);
    product<kSquares>(column, combining, in, out, scratch, runtime);
  }

  // X'in and X in are each combinations of the lines in one layout, and dots with them in the
  // other.
  template <bool kSquares, class Lines>
  static void product(const Lines& line, bool combining, const ConstBlock& in, Block out,
                      Scratch& scratch, Runtime& runtime) {
    // With few outputs, the sums themselves are cut so that there is work to share.
    const Index tasks = std::max<Index>(1, in.rows() * out.rows() / detail::kTaskEntries);
    const Index strip = !combining ? 32 : in.cols() <= 4 ? 2048 : 512;
    const Index runs = std::min(tasks, std::max<Index>(1, 16 / ceil_div(out.rows(), strip)));
    if (combining)
      return threaded_combinations<kSquares>(line, in, out, strip, runs, scratch, runtime);
    threaded_dots<kSquares>(line, in, out, runs, scratch, runtime);
  }

  void measure_carefully(const Indices& columns, const VectorXd& weights, bool centre,
                         Moments& moments, Runtime& runtime) const {
    if (columns.empty()) return;
    const VectorXd roots = weights.cwiseSqrt();
    const double total = weights.sum();
    std::vector<Scratch> scratch(runtime.threads());
    const auto cost = static_cast<double>(length(columns) * rows());
    runtime.for_each(length(columns), cost, [&](Index k, int worker) {
      auto values = scratch[worker].vector(rows());
      read(0, columns[k], values);
      if (centre) moments.mean[columns[k]] = subtract_mean(values, weights, total);
      values.array() *= roots.array();
      moments.norm[columns[k]] = safe_norm(values);
    });
  }

  // out(i, j) = from(j, i), in square blocks that are turned in registers.
  static void transpose(Panel<const T> from, Block out) {
    using V = simd::Pack<double>;
    constexpr Index kSide = simd::kLanes<double>;
    const Panel<double> to = writing(out);
    const Index rows = out.rows(), cols = out.cols();
    const Index whole_rows = rows / kSide * kSide, whole_cols = cols / kSide * kSide;
    for (Index i = 0; i < whole_rows && whole_cols > 0; i += kSide) {
      const Index ahead = std::min(i + 8, whole_rows - kSide);
      for (Index j = 0; j < whole_cols; j += kSide) {
        V block[kSide];
        SPARSEPATH_UNROLL for (Index k = 0; k < kSide; ++k) {
          __builtin_prefetch(&from(j, ahead + k));
          block[k] = simd::load<V>(&from(j, i + k));
        }
        simd::transpose(block);
        SPARSEPATH_UNROLL for (Index k = 0; k < kSide; ++k) simd::store(&to(i, j + k), block[k]);
      }
    }
    for (Index i = whole_cols == cols ? whole_rows : 0; i < rows; ++i) {
      for (Index j = i < whole_rows ? whole_cols : 0; j < cols; ++j) to(i, j) = from(j, i);
    }
  }

  Panel<const T> lines_;  // (position in line, line)
};

template <class Derived>
DenseMatrix(const Eigen::DenseBase<Derived>&) -> DenseMatrix<typename Derived::Scalar>;

#ifdef SPARSEPATH_COMPILED
extern template class DenseMatrix<float>;
extern template class DenseMatrix<double>;
#endif

}  // namespace sparsepath
