// U rounded to 16-bit integers: a quarter of the bytes of a double X, and a known error.
//
// A unit column is stored as round(S u), and a vector as round(s v / |v|). Each entry moves by at
// most 1/2, so by Cauchy-Schwarz their product differs from u'v by at most
//
//   |v| (e + f + e f),   e = sqrt(n) / 2S,   f = sqrt(n) / 2s,
//
// whatever the data. The same inequality keeps every integer sum below 2^31.
#pragma once

#include "sparsepath/design/design.hpp"

namespace sparsepath {

class Sketch {
 public:
  // Vectors in the sketch's own form.
  struct Probe {
    Buffer<std::int16_t> entries;
    std::vector<double> units;  // turn an integer product into a correlation
    double radius = 0;          // the error of a correlation, relative to its vector's norm
  };

  // Beyond this many rows the radius is no longer small beside the correlations of noise.
  static bool applies(const Design& design) {
    const MatrixTraits& traits = design.matrix().traits();
    return traits.storage == Storage::kDense && traits.may_copy && design.rows() >= 48 &&
           design.rows() <= 32768 && design.cols() >= 64 && design.rows() * design.cols() >= 65536;
  }

  Sketch(const Design& design, Runtime& runtime)
      : rows_(design.rows()),
        cols_(design.cols()),
        stride_(round_up(rows_, simd::kLanes<std::int16_t>)),
        entries_(stride_ * cols_) {
    // Tiles follow X's long lines and fit in cache.
    const bool row_major = design.matrix().traits().row_major;
    const Index height = row_major ? 128 : 4096, width = row_major ? 256 : 1;
    const Index task_width = row_major ? width : 32;
    const Index task_height =
        row_major && cols_ < 16 * width ? 8 * height : round_up(rows_, height);
    const Index down = ceil_div(rows_, task_height);
    std::vector<Scratch> scratch(runtime.threads());
    const auto fill = [&](Index task, int worker) {
      const Index top = task % down * task_height, left = task / down * task_width;
      for (Index j = left; j < std::min(cols_, left + task_width); j += width) {
        for (Index i = top; i < std::min(rows_, top + task_height); i += height) {
          auto tile = scratch[worker].matrix(height + 8, std::min(width, cols_ - j));
          store_tile(design, i, j, tile.topRows(std::min(height, rows_ - i)));
        }
      }
    };
    runtime.for_each(down * ceil_div(cols_, task_width), 3 * static_cast<double>(rows_ * cols_),
                     fill);
    runtime.work.passes += 1;
  }

  void prepare(const ConstBlock& vectors, Probe& probe) const {
    std::int16_t* entries = probe.entries.reserve(stride_ * vectors.cols());
    probe.units.resize(vectors.cols());
    double coarsest = kVectorScale;
    for (Index v = 0; v < vectors.cols(); ++v, entries += stride_) {
      const double norm = vectors.col(v).norm();
      const double factor = norm > 0 ? std::min(kVectorScale / norm,
                                                kColumnScale / vectors.col(v).cwiseAbs().maxCoeff())
                                     : 0;
      quantise(vectors.col(v).data(), rows_, 0, factor, entries);
      std::fill(entries + rows_, entries + stride_, 0);
      probe.units[v] = norm > 0 ? 1 / (factor * kColumnScale) : 0;
      if (norm > 0) coarsest = std::min(coarsest, factor * norm);
    }
    const double half = 0.5001 * std::sqrt(static_cast<double>(rows_));
    probe.radius = half / kColumnScale + half / coarsest + half * half / (kColumnScale * coarsest);
  }

  // out(k, v) estimates u'vector v for u = column columns[k], or column k if `columns` is null.
  void correlate(const Probe& probe, const Index* columns, Block out, Runtime& runtime) const {
    const Index count = out.rows(), m = out.cols();
    const Index run = round_up(std::max<Index>(16, 65536 / stride_), 8);
    const double cost = static_cast<double>(count * stride_ * (m + 3)) / 16;
    runtime.for_each(ceil_div(count, run), cost, [&](Index task, int /*worker*/) {
      correlate_run(probe, columns, task * run, std::min(count, (task + 1) * run), m, writing(out));
    });
    runtime.work.sketch_passes += static_cast<double>(count) / static_cast<double>(cols_);
  }

 private:
  static constexpr double kColumnScale = 32760, kVectorScale = 64000;

  // Adding 1.5 * 2^52 rounds to the nearest integer and leaves it in the low bits.
  static void quantise(const double* __restrict from, Index size, double shift, double factor,
                       std::int16_t* __restrict to) {
    for (Index i = 0; i < size; ++i) {
      const double rounded = (from[i] - shift) * factor + 0x1.8p52;
      std::int64_t bits = 0;
      std::memcpy(&bits, &rounded, sizeof bits);
      to[i] = static_cast<std::int16_t>(bits);
    }
  }

  void store_tile(const Design& design, Index top, Index left, Block tile) {
    // Without weights, centring and scaling ride along with the rounding.
    const bool raw =
        !design.weighted() && design.moments().norm.segment(left, tile.cols()).minCoeff() > 1e-290;
    if (raw) {
      design.matrix().read(top, left, tile);
    } else {
      design.read(top, left, tile);
    }
    for (Index k = 0; k < tile.cols(); ++k) {
      std::int16_t* column = entries_.data() + (left + k) * stride_;
      quantise(&tile(0, k), tile.rows(), raw ? design.mean(left + k) : 0,
               kColumnScale * (raw ? design.inverse_norms()[left + k] : 1), column + top);
      if (top + tile.rows() == rows_) std::fill(column + rows_, column + stride_, 0);
    }
  }

  void correlate_run(const Probe& probe, const Index* columns, Index first, Index end, Index m,
                     Panel<double> out) const {
    using simd::Ints, simd::Shorts;
    const Index stride = stride_;
    const auto line = [&](Index k) {
      k = std::min(k, end - 1);
      return entries_.data() + (columns != nullptr ? columns[k] : k) * stride;
    };
    for (Index k = first; k < end; k += 4) {
      const std::int16_t* lines[4] = {line(k), line(k + 1), line(k + 2), line(k + 3)};
      detail::in_register_chunks(m, [&](Index v0, auto width) __attribute__((always_inline)) {
        constexpr int kCount = decltype(width)::value;
        Ints total[kCount][4] = {};
        const std::int16_t* vectors = probe.entries.data() + v0 * stride;
        for (Index i = 0; i < stride; i += simd::kLanes<std::int16_t>) {
          Shorts entries[4];
          SPARSEPATH_UNROLL for (int l = 0; l < 4; ++l) entries[l] =
              simd::load<Shorts>(lines[l] + i);
          SPARSEPATH_UNROLL for (int v = 0; v < kCount; ++v) {
            const auto factor = simd::load<Shorts>(vectors + v * stride + i);
            SPARSEPATH_UNROLL for (int l = 0; l < 4; ++l) {
              total[v][l] = simd::add_pair_products(total[v][l], entries[l], factor);
            }
          }
        }
        SPARSEPATH_UNROLL for (int v = 0; v < kCount; ++v) {
          std::int32_t sums[4];
          simd::sum_four(total[v][0], total[v][1], total[v][2], total[v][3], sums);
          const auto values = simd::load<simd::Pack<double, 2>>(sums) * probe.units[v0 + v];
          const auto more = simd::load<simd::Pack<double, 2>>(sums + 2) * probe.units[v0 + v];
          if (k + 4 <= end) {
            simd::store(&out(k, v0 + v), values);
            simd::store(&out(k + 2, v0 + v), more);
          } else {
            for (Index l = 0; k + l < end; ++l) out(k + l, v0 + v) = sums[l] * probe.units[v0 + v];
          }
        }
      });
    }
  }

  Index rows_, cols_, stride_;
  Buffer<std::int16_t> entries_;
};

}  // namespace sparsepath
