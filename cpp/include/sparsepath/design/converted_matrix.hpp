// A dense matrix in a form that the kernels cannot read, such as a memory-mapped file of bytes.
// It is converted to double a few columns at a time, and never as a whole.
#pragma once

#include "sparsepath/design/dense_matrix.hpp"

namespace sparsepath {

class ConvertedMatrix final : public Matrix {
 public:
  ConvertedMatrix(BlockReader reader, Index rows, Index cols, double epsilon = kEpsilon)
      : Matrix(rows, cols, {Storage::kDense, epsilon, 1, false, false, true}),
        reader_(std::move(reader)),
        width_(std::clamp<Index>((Index{1} << 20) / rows, 1, 64)) {}

  Moments moments(const VectorXd& weights, bool centre, Runtime& runtime) const override {
    Moments all{VectorXd(cols()), VectorXd(cols())};
    for_slabs(cols(), runtime, [&](const Matrix& slab, Index first, Runtime& serial) {
      const Moments part = slab.moments(weights, centre, serial);
      all.mean.segment(first, slab.cols()) = part.mean;
      all.norm.segment(first, slab.cols()) = part.norm;
    });
    return all;
  }

  void read(Index first_row, Index first_col, Block out) const override {
    reader_(first_row, first_col, out);
  }

  void correlate(const ConstBlock& vectors, const VectorXd& shift, Block out, Scratch& /*scratch*/,
                 Runtime& runtime) const override {
    for_slabs(out.rows(), runtime, [&](const Matrix& slab, Index first, Runtime& serial) {
      Scratch scratch;
      slab.correlate(vectors, shift.segment(first, slab.cols()), out.middleRows(first, slab.cols()),
                     scratch, serial);
    });
  }

  void multiply(const ConstBlock& coefs, const VectorXd& shift, Block out, Scratch& scratch,
                Runtime& runtime) const override {
    out.setZero();
    MatrixXd part(out.rows(), out.cols());
    Runtime in_order(runtime, 0);
    for_slabs(cols(), in_order, [&](const Matrix& slab, Index first, Runtime& serial) {
      slab.multiply(coefs.middleRows(first, slab.cols()), shift.segment(first, slab.cols()), part,
                    scratch, serial);
      out += part;
    });
  }

 private:
  using Visit = std::function<void(const Matrix& slab, Index first_col, Runtime& serial)>;

  void for_slabs(Index count, Runtime& runtime, const Visit& visit) const {
    std::vector<Scratch> scratch(runtime.threads());
    const auto cost = static_cast<double>(count * rows());
    runtime.for_each(ceil_div(count, width_), cost, [&](Index task, int worker) {
      const Index first = task * width_;
      auto slab = scratch[worker].matrix(rows(), std::min(width_, count - first));
      reader_(0, first, slab);
      Runtime serial(runtime, worker);
      visit(DenseMatrix<double>(slab), first, serial);
    });
  }

  BlockReader reader_;
  Index width_;
};

}  // namespace sparsepath
