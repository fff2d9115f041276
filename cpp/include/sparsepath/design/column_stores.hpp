// The two ways to hold the columns that a solve works with.
#pragma once

#include "sparsepath/design/column_store.hpp"
#include "sparsepath/design/sparse_matrix.hpp"
#include "sparsepath/linalg/products.hpp"

namespace sparsepath {

// Keeps contiguous copies in double of the columns in recent use.
class DenseColumnStore final : public ColumnStore {
 public:
  DenseColumnStore(const Design& design, Runtime& runtime)
      : design_(design),
        runtime_(runtime),
        stride_(round_up(design.rows(), 16) + 8),  // an odd number of cache lines
        row_runs_(std::min<Index>(16, design.rows() < 768 ? 1 : 2 * ceil_div(design.rows(), 4096))),
        slot_of_(design.cols(), -1) {
    slots_.reserve(kFewSlots);
    lines_.reserve(kFewSlots);
    missing_.reserve(kFewSlots);
  }

  void read(Index column, Eigen::Ref<VectorXd> out) override {
    fetch(&column, 1);
    std::copy_n(lines_[0], out.size(), out.data());
  }
  // Both products cut the rows alike, so each thread keeps its own rows in its own cache.
  void correlate(const Indices& columns, const ConstBlock& vectors, Block out) override {
    fetch(columns.data(), length(columns));
    threaded_dots(Lines{lines_.data()}, vectors, out, row_runs_, scratch_, runtime_);
  }
  void combine(const Indices& columns, const ConstBlock& coefs, Block out) override {
    fetch(columns.data(), length(columns));
    const Index rows = round_up(ceil_div(design_.rows(), row_runs_), 8);
    threaded_combinations(Lines{lines_.data()}, coefs, out, rows, 1, scratch_, runtime_);
  }

 private:
  static constexpr Index kFewSlots = 32;

  struct Slot {
    double* data;
    Index column;
    Index last_use;
  };
  struct Lines {
    const double* const* columns;
    PlainLine<double> operator()(Index l, Index i) const { return {columns[l] + i}; }
  };

  // Points lines_ at the columns, reading those that are not held.
  void fetch(const Index* columns, Index count) {
    ++clock_;
    largest_request_ = std::max(largest_request_, count);
    make_room(lines_, count);
    lines_.resize(count);
    missing_.clear();
    for (Index k = 0; k < count; ++k) {
      const std::int32_t slot = slot_of_[columns[k]];
      if (slot < 0) {
        missing_.push_back(k);
      } else {
        slots_[slot].last_use = clock_;
        lines_[k] = slots_[slot].data;
      }
    }
    if (missing_.empty()) return;
    for (const Index k : missing_) lines_[k] = claim(columns[k]);
    // Scattered reads of a row-major X wait on memory, so even one column is worth sharing.
    const MatrixTraits& traits = design_.matrix().traits();
    const bool divisible = traits.storage == Storage::kDense && traits.parts == 1;
    const Index n = design_.rows(), runs = divisible ? row_runs_ : 1;
    const Index rows = round_up(ceil_div(n, runs), 8), fetched = length(missing_);
    const double cost = static_cast<double>(n * fetched) * (traits.row_major ? 50 : 5);
    runtime_.for_each(runs * fetched, traits.storage == Storage::kDense ? cost : 0,
                      [&](Index task, int /*worker*/) {
                        const Index k = missing_[task % fetched], first = task / fetched * rows;
                        if (first >= n) return;
                        Eigen::Map<VectorXd> part(lines_[k] + first, std::min(rows, n - first));
                        design_.read(first, columns[k], part);
                      });
  }

  // A new slot while the store is small beside the requests, else the least recently used one.
  double* claim(Index column) {
    const Index spare = std::max(kFewSlots, std::min(design_.cols() / 32, kSpareEntries / stride_));
    Index slot = length(slots_);
    if (slot < largest_request_ + largest_request_ / 4 + spare) {
      slots_.push_back({allocate(), column, clock_});
    } else {
      const auto older = [](const Slot& a, const Slot& b) { return a.last_use < b.last_use; };
      slot = std::min_element(slots_.begin(), slots_.end(), older) - slots_.begin();
      slot_of_[slots_[slot].column] = -1;
      slots_[slot] = {slots_[slot].data, column, clock_};
    }
    slot_of_[column] = static_cast<std::int32_t>(slot);
    return slots_[slot].data;
  }

  double* allocate() {
    if (unused_ == 0) {
      const Index wanted =
          std::max<Index>(stride_ > kSpareEntries / 8 ? 1 : 16, length(slots_) / 2);
      unused_ = std::min(wanted, design_.cols() - length(slots_));
      chunks_.emplace_back(unused_ * stride_);
    }
    return chunks_.back().data() + chunks_.back().size() - unused_-- * stride_;
  }

  static constexpr Index kSpareEntries = Index{1} << 22;
  const Design& design_;
  Runtime& runtime_;
  Index stride_, row_runs_;
  std::vector<std::int32_t> slot_of_;
  std::vector<Slot> slots_;
  std::vector<Buffer<double>> chunks_;
  std::vector<double*> lines_;
  Indices missing_;
  Index clock_ = 0, largest_request_ = 0, unused_ = 0;
  Scratch scratch_;
};

// Works on the matrix's own non-zeros, and adds the centring as a correction of rank one. Columns
// whose offset would cancel in that correction, which are nearly full anyway, are made dense.
class SparseColumnStore final : public ColumnStore {
 public:
  explicit SparseColumnStore(const Design& design) : design_(design) {}

  void read(Index column, Eigen::Ref<VectorXd> out) override { design_.read(0, column, out); }

  void correlate(const Indices& columns, const ConstBlock& vectors, Block out) override {
    auto weighted = weighted_.vector(design_.rows());
    for (Index v = 0; v < vectors.cols(); ++v) {
      if (design_.weighted()) weighted = vectors.col(v).cwiseProduct(design_.root_weights());
      const ConstVector in =
          design_.weighted() ? ConstVector(weighted) : ConstVector(vectors.col(v));
      const double sum = design_.centred() ? in.sum() : 0;
      for (Index k = 0; k < length(columns); ++k) {
        const Index j = columns[k];
        out(k, v) = cancels(j) ? dense(j).dot(vectors.col(v))
                               : design_.inverse_norms()[j] *
                                     (SparseMatrix::dot(design_.matrix().nonzeros(j), in.data()) -
                                      design_.mean(j) * sum);
      }
    }
  }

  void combine(const Indices& columns, const ConstBlock& coefs, Block out) override {
    out.setZero();
    for (Index v = 0; v < coefs.cols(); ++v) {
      double offset = 0;
      for (Index k = 0; k < length(columns); ++k) {
        if (cancels(columns[k])) continue;
        const double factor = coefs(k, v) * design_.inverse_norms()[columns[k]];
        SparseMatrix::add_column(design_.matrix().nonzeros(columns[k]), factor, &out(0, v));
        offset += factor * design_.mean(columns[k]);
      }
      if (design_.centred()) out.col(v).array() -= offset;
      if (design_.weighted()) out.col(v).array() *= design_.root_weights().array();
      for (Index k = 0; k < length(columns); ++k) {
        if (cancels(columns[k])) out.col(v) += coefs(k, v) * dense(columns[k]);
      }
    }
  }

 private:
  bool cancels(Index column) const { return design_.magnification(column) > 4; }
  Eigen::Map<VectorXd> dense(Index column) {
    auto values = dense_.vector(design_.rows());
    read(column, values);
    return values;
  }

  const Design& design_;
  Scratch weighted_, dense_;
};

SPARSEPATH_DEFINITION std::unique_ptr<ColumnStore> make_column_store(const Design& design,
                                                                     Runtime& runtime) {
  if (design.matrix().traits().storage == Storage::kSparse) {
    return std::make_unique<SparseColumnStore>(design);
  }
  return std::make_unique<DenseColumnStore>(design, runtime);
}

}  // namespace sparsepath
