// U rounded to 16-bit integers: a quarter of the bytes of a double X, and a known error.
//
// A unit column is stored as round(S u), and a vector as round(s v / |v|). Each entry moves by at
// most 1/2, so by Cauchy-Schwarz their product differs from u'v by at most
//
//   |v| (e + f + e f),   e = sqrt(n) / 2S,   f = sqrt(n) / 2s,
//
// whatever the data. The same inequality keeps every integer sum below 2^31.
//
// A complex column is stored once, its real part above its imaginary part. Its two correlations
// with v are its products with v and with -i v.
#pragma once

#include "sparsepath/design/design.hpp"

namespace sparsepath {

class Sketch {
 public:
  // Vectors in the sketch's own form.
  struct Probe {
    Buffer<std::int16_t> entries;
    std::vector<double> scales;  // turn an integer product into a correlation
    double radius = 0;           // the error of a correlation, relative to its vector's norm
    Scratch halves;
  };

  Sketch(const Design& design, Runtime& runtime)
      : parts_(design.parts()),
        rows_(design.rows() / parts_),
        cols_(design.cols()),
        stride_(round_up(rows_, simd::kLanes<std::int16_t>)),
        entries_(stride_ * cols_) {
    // Tasks follow X's long lines.
    const bool row_major = design.matrix().traits().row_major;
    const Index height = row_major && cols_ < 8192 ? 512 : rows_;
    const Index width = row_major ? 512 : round_up(std::max<Index>(32, 65536 / rows_), 2);
    const Index down = ceil_div(rows_, height);
    const VectorXd factors = kColumnScale * design.inverse_norms();
    const VectorXd roots =
        design.root_weights()(Eigen::seqN(0, design.weighted() ? rows_ : 0, parts_));
    const auto fill = [&](Index task, int /*worker*/) {
      const Index top = task % down * height, left = task / down * width;
      const Index rows = std::min(height, rows_ - top), cols = std::min(width, cols_ - left);
      const Panel<std::int16_t> out{entries_.data() + left * stride_ + top, stride_};
      design.matrix().round(top, left, rows, cols,
                            {&design.moments().mean[left], &factors[left],
                             design.weighted() ? &roots[top] : nullptr, out});
      for (Index j = 0; top + rows == rows_ && stride_ > rows_ && j < cols; ++j) {
        std::fill_n(&out(rows, j), stride_ - rows_, 0);
      }
    };
    runtime.for_each(down * ceil_div(cols_, width), 2 * static_cast<double>(rows_ * cols_), fill);
    runtime.work.passes += 1;
  }

  void prepare(const ConstBlock& vectors, Probe& probe) const {
    std::int16_t* entries = probe.entries.reserve(parts_ * parts_ * stride_ * vectors.cols());
    probe.scales.resize(vectors.cols());
    double coarsest = kVectorScale;
    for (Index v = 0; v < vectors.cols(); ++v, entries += parts_ * parts_ * stride_) {
      const double norm = vectors.col(v).norm();
      const double factor = norm > 0 ? std::min(kVectorScale / norm,
                                                kColumnScale / vectors.col(v).cwiseAbs().maxCoeff())
                                     : 0;
      if (parts_ == 1) {
        round_vector(vectors.col(v).data(), factor, entries);
      } else {
        auto halves = probe.halves.matrix(rows_, 2);
        halves = Eigen::Map<const Eigen::Matrix2Xd>(vectors.col(v).data(), 2, rows_).transpose();
        for (Index k = 0; k < 4; ++k) {  // Re v, Im v, and then Im v, -Re v
          round_vector(&halves(0, k % 3 == 0 ? 0 : 1), k == 3 ? -factor : factor,
                       entries + k * stride_);
        }
      }
      probe.scales[v] = norm > 0 ? 1 / (factor * kColumnScale) : 0;
      if (norm > 0) coarsest = std::min(coarsest, factor * norm);
    }
    const double half = 0.5001 * std::sqrt(static_cast<double>(parts_ * rows_));
    probe.radius = half / kColumnScale + half / coarsest + half * half / (kColumnScale * coarsest);
  }

  // out(k, v) estimates u'vector v for u = column columns[k], or column k if `columns` is null.
  // Both halves of a complex column must be listed.
  void correlate(const Probe& probe, const Index* columns, Block out, Runtime& runtime) const {
    const Index count = out.rows() / parts_, m = out.cols() * parts_;
    const Index run = round_up(std::max<Index>(16, 65536 / (parts_ * stride_)), 8);
    const double cost = static_cast<double>(out.rows() * stride_ * (m + 3)) / 16;
    runtime.for_each(ceil_div(count, run), cost, [&](Index task, int /*worker*/) {
      const Index end = std::min(count, (task + 1) * run);
      Index first = task * run;
      if (m == 1 && columns == nullptr && stride_ <= 256)
        first = sweep_short(probe, first, end, out.data());
      correlate_run(probe, columns, first, end, m, writing(out));
    });
    runtime.work.routes.add(Route::kSketch);
    runtime.work.sketch_passes += static_cast<double>(out.rows()) / static_cast<double>(cols_);
  }

 private:
  static constexpr double kColumnScale = 32760, kVectorScale = 64000;

  void round_vector(const double* values, double factor, std::int16_t* out) const {
    const double shift = 0;
    round_columns(Panel<const double>{values, 0}, rows_, 1, {&shift, &factor, nullptr, {out, 0}});
    std::fill(out + rows_, out + stride_, 0);
  }

  // Short columns spend their time in the sums across lanes, so those are done many at once.
  // Returns the first column left over.
  Index sweep_short(const Probe& probe, Index first, Index end, double* out) const {
    using simd::Ints, simd::Shorts;
    constexpr Index kColumns = simd::kLanes<std::int32_t>;
    const Index stride = stride_;
    const double scale = probe.scales[0];
    const std::int16_t *const vector = probe.entries.data(),
                              *stored = entries_.data() + first * stride;
    for (; first + kColumns <= end; first += kColumns, stored += kColumns * stride) {
      Ints total[kColumns] = {};
      for (Index i = 0; i < stride; i += simd::kLanes<std::int16_t>) {
        const auto factor = simd::load<Shorts>(vector + i);
        SPARSEPATH_UNROLL for (Index l = 0; l < kColumns; ++l) {
          total[l] = simd::add_pair_products(total[l], factor,
                                             simd::load<Shorts>(stored + l * stride + i));
        }
      }
      std::int32_t sums[kColumns];
      simd::store(sums, simd::sum_each(total));
      for (Index l = 0; l < kColumns; ++l) out[first + l] = sums[l] * scale;
    }
    return first;
  }

  void correlate_run(const Probe& probe, const Index* columns, Index first, Index end, Index m,
                     Panel<double> out) const {
    using simd::Ints, simd::Shorts;
    const Index parts = parts_, stride = parts * stride_;
    const std::int16_t *const stored = entries_.data(), *const probed = probe.entries.data();
    const double* const scales = probe.scales.data();
    const auto line = [&](Index k) {
      k = std::min(k, end - 1);
      return stored + (columns != nullptr ? columns[k * parts] : k * parts) * stride_;
    };
    for (Index k = first; k < end; k += 4) {
      const std::int16_t* lines[4] = {line(k), line(k + 1), line(k + 2), line(k + 3)};
      detail::in_register_chunks(m, [&](Index v0, auto width) __attribute__((always_inline)) {
        constexpr int kCount = decltype(width)::value;
        Ints total[kCount][4] = {};
        const std::int16_t* vectors = probed + v0 * stride;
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
          const Index output = (v0 + v) >> (parts - 1), part = (v0 + v) & (parts - 1);
          const double scale = scales[output];
          if (k + 4 <= end && parts == 1) {
            using Part = simd::Pack<double, std::min(4, simd::kLanes<double>)>;
            for (int l = 0; l < 4; l += simd::kWidth<Part>)
              simd::store(&out(k + l, v0 + v), simd::load<Part>(sums + l) * scale);
          } else {
            for (Index l = 0; l < std::min<Index>(4, end - k); ++l)
              out((k + l) * parts + part, output) = sums[l] * scale;
          }
        }
      });
    }
  }

  Index parts_, rows_, cols_, stride_;
  Buffer<std::int16_t> entries_;
};

}  // namespace sparsepath
