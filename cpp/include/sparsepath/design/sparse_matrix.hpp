// A view of a matrix in compressed sparse column form, without duplicate entries.
#pragma once

#include "sparsepath/design/matrix.hpp"

namespace sparsepath {

class SparseMatrix final : public Matrix {
 public:
  // Column j holds values[starts[j] .. starts[j + 1]). `epsilon` is the values' own precision.
  SparseMatrix(Index rows, Index cols, const std::int64_t* starts, const std::int32_t* row_numbers,
               const double* values, double epsilon = kEpsilon)
      : Matrix(rows, cols, {Storage::kSparse, epsilon}),
        starts_(starts),
        rows_(row_numbers),
        values_(values) {
    require(starts[0] == 0 && std::is_sorted(starts, starts + cols + 1),
            "the column starts of sparse X must rise from 0");
    const Eigen::Map<const Eigen::ArrayXi> all(row_numbers, starts[cols]);
    require(all.size() == 0 || (all.minCoeff() >= 0 && all.maxCoeff() < rows),
            "sparse X has a row index outside its shape");
  }

  SparseColumn nonzeros(Index col) const override {
    return {rows_ + starts_[col], values_ + starts_[col], starts_[col + 1] - starts_[col]};
  }

  Moments moments(const VectorXd& weights, bool centre, Runtime& runtime) const override {
    Moments moments{VectorXd::Zero(cols()), VectorXd(cols())};
    const double total = weights.sum();
    std::vector<Scratch> scratch(runtime.threads());
    for_columns(cols(), runtime, [&](Index j, int worker) {
      const SparseColumn column = nonzeros(j);
      double stored_weight = 0, sum = 0, squares = 0;
      for (Index k = 0; k < column.size; ++k) {
        const double weight = weights[column.rows[k]];
        stored_weight += weight;
        sum += weight * column.values[k];
        squares += weight * column.values[k] * column.values[k];
      }
      // With most of the weight on zeros, subtracting the mean's share cannot cancel.
      if (column.size == 0 ||
          (tolerance::is_safe_square(squares) && (!centre || stored_weight <= total / 2))) {
        if (centre) moments.mean[j] = sum / total;
        moments.norm[j] = std::sqrt(squares - sum * moments.mean[j]);
        return;
      }
      // Otherwise treat the zeros as one more entry.
      auto entries = scratch[worker].matrix(column.size + 1, 2);
      for (Index k = 0; k < column.size; ++k) {
        entries.row(k) << column.values[k], weights[column.rows[k]];
      }
      const double rest = total - stored_weight;
      entries.row(column.size) << 0, rest > kEpsilon * total * std::sqrt(rows()) ? rest : 0;
      if (centre) moments.mean[j] = subtract_mean(entries.col(0), entries.col(1), total);
      entries.col(0).array() *= entries.col(1).array().sqrt();
      moments.norm[j] = safe_norm(entries.col(0));
    });
    return moments;
  }

  void read(Index /*first_row*/, Index first_col, Block out) const override {
    out.setZero();
    for (Index j = 0; j < out.cols(); ++j) add_column(nonzeros(first_col + j), 1, &out(0, j));
  }

  void correlate(const ConstBlock& vectors, const VectorXd& /*shift*/, Block out, Scratch& scratch,
                 Runtime& runtime) const override {
    // Side by side in memory, several vectors share each scattered read.
    using V = simd::Pack<double>;
    constexpr Index kLanes = simd::kLanes<double>;
    Index v = 0;
    for (; v + 1 < vectors.cols(); v += kLanes) {
      const Index width = std::min(kLanes, vectors.cols() - v);
      auto interleaved = scratch.matrix(kLanes, rows());
      interleaved.setZero().topRows(width) = vectors.middleCols(v, width).transpose();
      const double* entries = interleaved.data();
      const Panel<double> to = writing(out).from(0, v);
      for_columns(out.rows(), runtime, [this, entries, to, width](Index j, int /*worker*/) {
        const SparseColumn column = nonzeros(j);
        V sums{};
        for (Index k = 0; k < column.size; ++k) {
          sums += column.values[k] * simd::load<V>(entries + column.rows[k] * kLanes);
        }
        for (Index lane = 0; lane < width; ++lane) to(j, lane) = sums[lane];
      });
    }
    if (v < vectors.cols()) {
      const double* vector = vectors.col(v).data();
      double* to = out.col(v).data();
      for_columns(out.rows(), runtime, [this, vector, to](Index j, int /*worker*/) {
        to[j] = dot(nonzeros(j), vector);
      });
    }
  }

  void multiply(const ConstBlock& coefs, const VectorXd& /*shift*/, Block out, Scratch& /*scratch*/,
                Runtime& runtime) const override {
    out.setZero();
    for (Index v = 0; v < coefs.cols(); ++v) {
      runtime.poll();
      for (Index j = 0; j < cols(); ++j) add_column(nonzeros(j), coefs(j, v), &out(0, v));
    }
  }

  static double dot(const SparseColumn& column, const double* vector) {
    double sum = 0;
    for (Index k = 0; k < column.size; ++k) sum += column.values[k] * vector[column.rows[k]];
    return sum;
  }
  static void add_column(const SparseColumn& column, double factor, double* out) {
    for (Index k = 0; k < column.size; ++k) out[column.rows[k]] += factor * column.values[k];
  }

 private:
  template <class Body>
  void for_columns(Index count, Runtime& runtime, const Body& body) const {
    const Index entries = starts_[count] + count;
    const Index tasks = std::min(count, ceil_div(entries, 16384));
    runtime.for_each(tasks, 8 * static_cast<double>(entries), [&](Index task, int worker) {
      const Index end = count * (task + 1) / tasks;
      for (Index j = count * task / tasks; j < end; ++j) body(j, worker);
    });
  }

  const std::int64_t* starts_;
  const std::int32_t* rows_;
  const double* values_;
};

}  // namespace sparsepath
