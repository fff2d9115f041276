// A dense complex matrix X (n by p) as a real one (2n by 2p), so that the real solvers serve it.
// A complex vector becomes (re, im, re, im, ...); column 2j is x_j and column 2j + 1 is i x_j.
// The pair is orthogonal, its two correlations with r are the parts of x_j^H r, and its two
// coefficients are the parts of the complex one.
#pragma once

#include <complex>

#include "sparsepath/design/dense_matrix.hpp"

namespace sparsepath {

template <class T>
class ComplexMatrix final : public Matrix {
 public:
  ComplexMatrix(const std::complex<T>* data, Index rows, Index cols, bool row_major, Index stride,
                bool may_copy = true)
      : Matrix(2 * rows, 2 * cols,
               {Storage::kDense, std::numeric_limits<T>::epsilon(), 2, row_major, may_copy}),
        stored_(reinterpret_cast<const T*>(data), row_major ? rows : 2 * rows,
                row_major ? 2 * cols : cols, row_major, 2 * stride),
        no_shift_(VectorXd::Zero(stored_.cols())) {}

  // The means of columns 2j and 2j + 1 stand for the two parts of x_j's mean.
  Moments moments(const VectorXd& weights, bool centre, Runtime& runtime) const override {
    const Index n = rows() / 2, p = cols() / 2;
    Moments moments{VectorXd(2 * p), VectorXd(2 * p)};
    if (traits().row_major) {
      moments = stored_.moments(weights(Eigen::seqN(0, n, 2)), centre, runtime);
    } else {
      for (Index part = 0; part < 2; ++part) {
        VectorXd own = weights;
        own(Eigen::seqN(1 - part, n, 2)).setZero();
        const Moments half = stored_.moments(own, centre, runtime);
        moments.mean(Eigen::seqN(part, p, 2)) = half.mean;
        moments.norm(Eigen::seqN(part, p, 2)) = half.norm;
      }
    }
    for (Index j = 0; j < 2 * p; j += 2) {
      moments.norm[j] = moments.norm[j + 1] = std::hypot(moments.norm[j], moments.norm[j + 1]);
    }
    return moments;
  }

  void read(Index /*first_row*/, Index first_col, Block out) const override {
    const Index n = rows() / 2;
    MatrixXd halves(traits().row_major ? n : 0, 2);
    for (Index k = 0; k < out.cols(); ++k) {
      const Index col = first_col + k;
      if (traits().row_major) {
        stored_.read(0, col / 2 * 2, halves);
        Eigen::Map<MatrixXd>(&out(0, k), 2, n) = halves.transpose();
      } else {
        stored_.read(0, col / 2, out.col(k));
      }
      for (Index i = 0; col % 2 == 1 && i < 2 * n; i += 2) {
        out(i, k) = -std::exchange(out(i + 1, k), out(i, k));
      }
    }
  }

  // Here X is n by 2p: the real and the imaginary part of each column, side by side.
  void round(Index first_row, Index first_col, Index rows, Index cols,
             const Rounding& rounding) const override {
    if (traits().row_major) return stored_.round(first_row, first_col, rows, cols, rounding);
    VectorXd pairs(2 * rows);
    MatrixXd halves(rows, 2);
    for (Index k = 0; k < cols; k += 2) {
      stored_.read(2 * first_row, (first_col + k) / 2, pairs);
      for (Index i = 0; i < rows; ++i) halves(i, 0) = pairs[2 * i], halves(i, 1) = pairs[2 * i + 1];
      round_columns(
          reading(halves), rows, 2,
          {rounding.shift + k, rounding.factor + k, rounding.roots, rounding.out.from(0, k)});
    }
  }

  void correlate(const ConstBlock& vectors, const VectorXd& /*shift*/, Block out, Scratch& scratch,
                 Runtime& runtime) const override {
    const Index n = rows() / 2, p = out.rows() / 2, m = vectors.cols();
    const bool row_major = traits().row_major;
    // Row-major: real and imaginary columns against Re v and Im v. Else: x_j against v and -i v.
    MatrixXd in(stored_.rows(), 2 * m), sums(row_major ? 2 * p : p, 2 * m);
    for (Index v = 0; v < m; ++v) {
      for (Index i = 0; i < n; ++i) {
        const double re = vectors(2 * i, v), im = vectors(2 * i + 1, v);
        if (row_major) {
          in.block<1, 2>(i, 2 * v) << re, im;
        } else {
          in.block<2, 2>(2 * i, 2 * v) << re, im, im, -re;
        }
      }
    }
    stored_.correlate(in, no_shift_, sums, scratch, runtime);
    for (Index v = 0; v < m; ++v) {
      const double *first = &sums(0, 2 * v), *second = &sums(0, 2 * v + 1);
      for (Index j = 0; j < p; ++j) {
        out(2 * j, v) = row_major ? first[2 * j] + second[2 * j + 1] : first[j];
        out(2 * j + 1, v) = row_major ? second[2 * j] - first[2 * j + 1] : second[j];
      }
    }
  }

  void multiply(const ConstBlock& coefs, const VectorXd& /*shift*/, Block out, Scratch& scratch,
                Runtime& runtime) const override {
    const Index n = rows() / 2, p = cols() / 2, m = coefs.cols();
    const bool row_major = traits().row_major;
    // Row-major: the weights that give Re X b and Im X b. Else: X Re b and X Im b.
    MatrixXd in(stored_.cols(), 2 * m), sums(stored_.rows(), 2 * m);
    for (Index v = 0; v < m; ++v) {
      for (Index j = 0; j < p; ++j) {
        const double re = coefs(2 * j, v), im = coefs(2 * j + 1, v);
        if (row_major) {
          in.block<2, 2>(2 * j, 2 * v) << re, im, -im, re;
        } else {
          in.block<1, 2>(j, 2 * v) << re, im;
        }
      }
    }
    stored_.multiply(in, no_shift_, sums, scratch, runtime);
    for (Index v = 0; v < m; ++v) {
      const double *first = &sums(0, 2 * v), *second = &sums(0, 2 * v + 1);
      for (Index i = 0; i < n; ++i) {
        out(2 * i, v) = row_major ? first[i] : first[2 * i] - second[2 * i + 1];
        out(2 * i + 1, v) = row_major ? second[i] : first[2 * i + 1] + second[2 * i];
      }
    }
  }

 private:
  DenseMatrix<T> stored_;  // the same memory read as real numbers
  VectorXd no_shift_;
};

#ifdef SPARSEPATH_COMPILED
extern template class ComplexMatrix<float>;
extern template class ComplexMatrix<double>;
#endif

}  // namespace sparsepath
