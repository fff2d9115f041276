// Basic types, and storage that is aligned, uninitialised and grows geometrically.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>
#ifdef __linux__
#include <sys/mman.h>
#endif

// Marks the definitions that the CMake target compiles once, from cpp/src. Without that target the
// headers bring them along, inline.
#ifdef SPARSEPATH_COMPILED
#define SPARSEPATH_DEFINITION
#else
#define SPARSEPATH_DEFINITION inline
#endif

namespace sparsepath {

using Index = Eigen::Index;
using Indices = std::vector<Index>;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using ConstBlock = Eigen::Ref<const MatrixXd>;
using Block = Eigen::Ref<MatrixXd>;
using ConstVector = Eigen::Ref<const VectorXd>;

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Container>
Index length(const Container& container) {
  return static_cast<Index>(container.size());
}
inline constexpr Index ceil_div(Index value, Index multiple) {
  return (value + multiple - 1) / multiple;
}
inline constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

// For a vector that is refilled from empty, which would otherwise grow by no more than it needs.
template <class T>
void make_room(std::vector<T>& values, std::size_t size) {
  if (size > values.capacity()) values.reserve(2 * size);
}

// Uninitialised, cache-line aligned storage.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) : size_(size) {
    if (size == 0) return;
    constexpr std::size_t kHugePage = std::size_t{1} << 21;
    std::size_t bytes = sizeof(T) * static_cast<std::size_t>(size);
    const std::size_t alignment = bytes >= kHugePage ? kHugePage : 64;
    bytes = (bytes + alignment - 1) / alignment * alignment;
    std::size_t space = bytes + alignment;
    storage_.reset(new char[space]);
    void* start = storage_.get();
    data_ = static_cast<T*>(std::align(alignment, bytes, start, space));
#ifdef __linux__
    // Faulting a large buffer in by small pages costs more than filling it.
    if (alignment == kHugePage) madvise(data_, bytes, MADV_HUGEPAGE);
#endif
  }

  T* data() const { return data_; }
  Index size() const { return size_; }
  T& operator[](Index i) const { return data_[i]; }

  // Makes room for `size` entries. The contents are lost if it has to grow.
  T* reserve(Index size) {
    if (size > size_) *this = Buffer(std::max({size, 2 * size_, Index{32}}));
    return data_;
  }

 private:
  std::unique_ptr<char[]> storage_;
  T* data_ = nullptr;
  Index size_ = 0;
};

// A reusable temporary matrix.
class Scratch {
 public:
  Eigen::Map<MatrixXd> matrix(Index rows, Index cols) {
    return {buffer_.reserve(rows * cols), rows, cols};
  }
  Eigen::Map<VectorXd> vector(Index size) { return {buffer_.reserve(size), size}; }

 private:
  Buffer<double> buffer_;
};

// A matrix whose shape changes often: it takes the shape of what is assigned, and keeps its
// storage.
class ReusedMatrix : public Eigen::Map<MatrixXd> {
  using View = Eigen::Map<MatrixXd>;

 public:
  ReusedMatrix() : View(nullptr, 0, 0) {}
  ReusedMatrix(const ReusedMatrix& other) : ReusedMatrix() { assign(other); }
  template <class Values>
  ReusedMatrix(const Eigen::MatrixBase<Values>& values) : ReusedMatrix() {
    assign(values);
  }

  ReusedMatrix& operator=(const ReusedMatrix& other) {
    if (this != &other) assign(other);
    return *this;
  }
  template <class Values>
  ReusedMatrix& operator=(const Eigen::MatrixBase<Values>& values) {
    assign(values);
    return *this;
  }

  void swap(ReusedMatrix& other) noexcept {
    const Index height = rows(), width = cols();
    std::swap(buffer_, other.buffer_);
    view(other.rows(), other.cols());
    other.view(height, width);
  }

 private:
  template <class Values>
  void assign(const Eigen::MatrixBase<Values>& values) {
    buffer_.reserve(std::max<Index>(1, values.size()));
    view(values.rows(), values.cols());
    View::operator=(values);
  }
  // Placement new is how Eigen's manual points a map elsewhere.
  void view(Index height, Index width) {
    new (static_cast<View*>(this)) View(buffer_.data(), height, width);
  }

  Buffer<double> buffer_;
};

// Enlarges a matrix that is used by its top left corner, keeping its entries.
inline void grow(MatrixXd& matrix, Index rows, Index cols) {
  const auto enough = [](Index have, Index need) {
    return need <= have ? have : std::max(need, have + have / 2);
  };
  if (rows > matrix.rows() || cols > matrix.cols()) {
    matrix.conservativeResize(enough(matrix.rows(), rows), enough(matrix.cols(), cols));
  }
}

}  // namespace sparsepath
