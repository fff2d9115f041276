// What a design may ask of the caller's matrix X (n by p), however it is stored.
#pragma once

#include <cmath>

#include "sparsepath/linalg/rounding.hpp"
#include "sparsepath/runtime/runtime.hpp"
#include "sparsepath/tolerances.hpp"

namespace sparsepath {

// Thrown for NaN or infinity in the data.
struct NonFiniteInput : std::invalid_argument {
  explicit NonFiniteInput(const std::string& name)
      : std::invalid_argument(name + " holds NaN or infinity, or its norm overflows") {}
};

// Weighted means (zero unless centring) and 2-norms about those means, one for each column.
struct Moments {
  VectorXd mean, norm;
};

enum class Storage : std::uint8_t { kDense, kSparse, kImplicit };

struct MatrixTraits {
  Storage storage = Storage::kDense;
  double epsilon = kEpsilon;  // of the stored entries
  Index parts = 1;            // 2 for the real form of a complex matrix; see complex_matrix.hpp
  bool row_major = false;
  bool may_copy = true;          // false forbids caches whose size is a fixed share of X's
  bool subtracts_shift = false;  // whether correlate and multiply use their `shift`
};

// Fills `out` with the block at this corner. Called from several threads at once.
using BlockReader = std::function<void(Index first_row, Index first_col, Block out)>;

// The time that a dense matrix takes, in about a tenth of a nanosecond. Only ratios matter.
struct MatrixCosts {
  double product;  // X'v
  double column;   // reading one column
};

// The non-zeros of one column.
struct SparseColumn {
  const std::int32_t* rows;
  const double* values;
  Index size;
};

class Matrix {
 public:
  Matrix(Index rows, Index cols, MatrixTraits traits) : rows_(rows), cols_(cols), traits_(traits) {
    require(rows > 0 && cols > 0, "X needs at least one row and one column");
    require(std::max(rows, cols) <= std::numeric_limits<std::int32_t>::max(),
            "X may have at most 2^31 - 1 rows and as many columns");
  }
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;
  virtual ~Matrix() = default;

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  const MatrixTraits& traits() const { return traits_; }

  // Products wait on memory, so floats are faster. A column of a row-major X is scattered.
  MatrixCosts costs() const {
    const auto n = static_cast<double>(rows_), p = static_cast<double>(cols_);
    const double product = n * p * (traits_.epsilon > kEpsilon ? 1.2 : 1.9);
    return {product, n * (traits_.row_major ? 35 : 20)};
  }

  // A column with a non-finite entry gets a non-finite norm.
  virtual Moments moments(const VectorXd& weights, bool centre, Runtime& runtime) const = 0;
  // The block of out's shape at this corner. Only dense matrices are asked for part of a column.
  virtual void read(Index first_row, Index first_col, Block out) const = 0;
  // out = (X - 1 shift')' vectors, for the first out.rows() columns of X.
  virtual void correlate(const ConstBlock& vectors, const VectorXd& shift, Block out,
                         Scratch& scratch, Runtime& runtime) const = 0;
  // out = (X - 1 shift') coefs.
  virtual void multiply(const ConstBlock& coefs, const VectorXd& shift, Block out, Scratch& scratch,
                        Runtime& runtime) const = 0;
  // A block as 16-bit integers. Only a dense matrix that may be copied is asked.
  virtual void round(Index /*first_row*/, Index /*first_col*/, Index /*rows*/, Index /*cols*/,
                     const Rounding& /*rounding*/) const {
    throw std::logic_error("X has no sketch");
  }
  virtual SparseColumn nonzeros(Index /*col*/) const { throw std::logic_error("X is not sparse"); }

 private:
  Index rows_, cols_;
  MatrixTraits traits_;
};

// A 2-norm at any scale; not finite if an entry is not.
inline double safe_norm(const ConstVector& values) {
  const double squares = values.squaredNorm();
  if (tolerance::is_safe_square(squares) || std::isnan(squares)) return std::sqrt(squares);
  const double largest = values.size() > 0 ? values.cwiseAbs().maxCoeff() : 0;
  return largest == 0 ? 0 : largest * (values / largest).norm();
}

// Subtracts the weighted mean, and returns it. The second round removes the first one's rounding.
template <class Values, class Weights>
double subtract_mean(Values&& values, const Weights& weights, double total_weight) {
  double mean = 0;
  for (int round = 0; round < 2; ++round) {
    const double part = values.dot(weights * (1 / total_weight));
    values.array() -= part;
    mean += part;
  }
  return mean;
}

}  // namespace sparsepath
