// NumPy arrays in and out.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "sparsepath/design/matrix.hpp"

namespace sparsepath::bindings {

namespace py = pybind11;

template <class T>
using Contiguous = py::array_t<T, py::array::f_style | py::array::forcecast>;

template <class Container, class T = typename Container::value_type>
Container copy_of(const py::handle& value) {
  if (value.is_none()) return {};
  const auto array = value.cast<Contiguous<T>>();
  Container copy(array.size());
  std::copy_n(array.data(), array.size(), copy.data());
  return copy;
}

inline Eigen::Map<const MatrixXd> matrix_view(const Contiguous<double>& array) {
  return {array.data(), array.shape(0), array.shape(1)};
}

// These copy for themselves, since NumPy's copy may release the GIL; see call_c_api.
template <class Container>
py::array to_numpy(const Container& values) {
  py::array_t<std::decay_t<decltype(*values.data())>> array(length(values));
  std::copy_n(values.data(), values.size(), array.mutable_data());
  return std::move(array);
}
inline py::array to_numpy(const MatrixXd& values) {
  Contiguous<double> array({values.rows(), values.cols()});
  std::copy_n(values.data(), values.size(), array.mutable_data());
  return std::move(array);
}
// A large buffer is handed over, not copied.
template <class T>
py::array to_numpy(Buffer<T>& values) {
  if (values.size() < 4096) return to_numpy(std::as_const(values));
  auto owned = std::make_unique<Buffer<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* buffer) { delete static_cast<Buffer<T>*>(buffer); });
  const Buffer<T>* buffer = owned.release();
  return py::array_t<T>(buffer->size(), buffer->data(), owner);
}

// Reads a vector or matrix of any layout, alignment, byte order and numeric type as double. A
// complex entry gives two rows. It needs no GIL, and the array must outlive it.
class ArrayReader {
 public:
  explicit ArrayReader(const py::array& array)
      : data_(static_cast<const char*>(array.data())),
        row_stride_(array.strides(0)),
        col_stride_(array.ndim() > 1 ? array.strides(1) : 0) {
    const py::dtype type = array.dtype();
    swapped_ = type.byteorder() == '>' || type.byteorder() == '<';  // native order reads '='
    swapped_ = swapped_ && !type.attr("isnative").cast<bool>();
    parts_ = type.kind() == 'c' ? 2 : 1;
    const auto size = type.itemsize() / parts_;
    if (type.kind() == 'f' || type.kind() == 'c') {
      read_ = by_size<void, Eigen::half, float, double>(size);
    } else if (type.kind() == 'i') {
      read_ = by_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(size);
    } else if (type.kind() == 'u' || type.kind() == 'b') {
      read_ = by_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(size);
    }
    require(read_ != nullptr, "the core cannot read this array's type");
  }

  void operator()(Index first_row, Index first_col, Block out) const {
    for (Index part = 0; part < parts_; ++part) {
      (this->*read_)(first_row / parts_, first_col, part, out.rows() / parts_, out.cols(),
                     writing(out));
    }
  }

 private:
  using Read = void (ArrayReader::*)(Index, Index, Index, Index, Index, Panel<double>) const;

  template <class One, class Two, class Four, class Eight>
  static Read by_size(Index size) {
    if constexpr (!std::is_void_v<One>) {
      if (size == 1) return &ArrayReader::read<One>;
    }
    if (size == 2) return &ArrayReader::read<Two>;
    if (size == 4) return &ArrayReader::read<Four>;
    return size == 8 ? &ArrayReader::read<Eight> : nullptr;
  }

  template <class T>
  void read(Index first_row, Index first_col, Index part, Index rows, Index cols,
            Panel<double> out) const {
    static constexpr Index kSize = sizeof(T);
    const char* corner = data_ + first_row * row_stride_ + first_col * col_stride_ + part * kSize;
    const auto entry = [](const char* at, bool swapped) {
      T value;
      char bytes[kSize];
      if (swapped) std::reverse_copy(at, at + kSize, bytes);
      std::memcpy(static_cast<void*>(&value), swapped ? bytes : at, kSize);
      return static_cast<double>(value);
    };
    if (row_stride_ == kSize && !swapped_) {
      for (Index j = 0; j < cols; ++j) {
        const char* column = corner + j * col_stride_;
        for (Index i = 0; i < rows; ++i) out(i, j) = entry(column + i * kSize, false);
      }
      return;
    }
    const Index down = row_stride_, across = col_stride_, parts = parts_;
    const bool swapped = swapped_;
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j)
        out(i * parts + part, j) = entry(corner + i * down + j * across, swapped);
    }
  }

  const char* data_;
  Index row_stride_, col_stride_, parts_ = 1;
  bool swapped_ = false;
  Read read_ = nullptr;
};

// The precision that an array's numbers were stored in.
inline double epsilon_of(const py::array& array) {
  const py::dtype type = array.dtype();
  const bool single =
      (type.kind() == 'f' && type.itemsize() == 4) || (type.kind() == 'c' && type.itemsize() == 8);
  return single ? std::numeric_limits<float>::epsilon() : kEpsilon;
}

}  // namespace sparsepath::bindings
