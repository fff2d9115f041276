// The kernels over whole matrices: cut into cache-sized tasks by shape alone, and shared out.
// `line(l, i)` gives line l from its entry i on.
#pragma once

#include "sparsepath/linalg/kernels.hpp"
#include "sparsepath/runtime/runtime.hpp"

namespace sparsepath {

namespace detail {

// out (outputs by m) is a sum over `terms`. Calls tile(first output, outputs, first term, terms,
// where to write); if the terms are cut into several runs, their partial sums are added in order.
template <class Tile>
void sum_in_tiles(Index terms, Index term_runs, Index output_run, Block out, Scratch& scratch,
                  Runtime& runtime, const Tile& tile) {
  const Index outputs = out.rows(), m = out.cols();
  if (outputs == 0) return;
  if (terms == 0) return static_cast<void>(out.setZero());
  const Index term_run = round_up(ceil_div(terms, term_runs), 8);
  const Index runs = ceil_div(terms, term_run), across = ceil_div(outputs, output_run);
  const Index stride = round_up(outputs, 8);
  auto partial = scratch.matrix(stride, (runs - 1) * m);
  const double cost = static_cast<double>(terms) * static_cast<double>(outputs * (m + 3)) / 4;
  runtime.for_each(runs * across, cost, [&](Index task, int /*worker*/) {
    const Index run = task / across, first = task % across * output_run;
    const Panel<double> to =
        run == 0 ? writing(out) : Panel<double>{&partial(0, (run - 1) * m), stride};
    tile(first, std::min(output_run, outputs - first), run * term_run,
         std::min(term_run, terms - run * term_run), to.from(first, 0));
  });
  for (Index run = 1; run < runs; ++run) out += partial.block(0, (run - 1) * m, outputs, m);
}

inline constexpr Index kLargeBundle = 64, kSmallBundle = 8, kFewVectors = 4;
inline constexpr Index kTaskEntries = Index{1} << 17;
inline constexpr Index kCachedEntries = Index{1} << 21;

// How lines are combined: in bundles of few enough for the prefetcher to follow, unless arithmetic
// is the limit. Short neighbouring lines share a page, so lines far apart make better streams.
struct Bundling {
  Bundling(Index lines, Index entries, Index m) {
    const bool cached = lines * entries <= kCachedEntries;
    size = m > kFewVectors || (cached && entries <= 256) ? kLargeBundle
           : cached && entries <= 1024                   ? kLargeBundle / 2
                                                         : kSmallBundle;
    far_apart = size == kSmallBundle && 24 * m <= entries && entries <= 1024;
  }
  Index size;
  bool far_apart;
};

// combinations() for one bundle, where line(l, i) starts at entry i. Many vectors read each strip
// several times, and X's stride may map it to one cache set, so they work on a copy.
template <bool kSquares, class Lines>
void combine_bundle(const Lines& line, Index count, Index size, Panel<const double> weights,
                    Index m, Panel<double> out, Write write) {
  constexpr Index kLanes = simd::kLanes<double>, kStrip = 4 * kLanes;
  Index i = 0;
  for (; m > kFewVectors && i + kStrip <= size; i += kStrip) {
    alignas(64) double strip[kLargeBundle * kStrip];
    for (Index l = 0; l < count; ++l) {
      const auto source = line(l, i);
      for (Index at = 0; at < kStrip; at += kLanes)
        simd::store(strip + l * kStrip + at, source.template at<simd::Pack<double>>(at));
    }
    combinations<kSquares>(ColumnLines<double>{{strip, kStrip}}, count, kStrip, weights, m,
                           out.from(i, 0), write);
  }
  combinations<kSquares>([&](Index l) { return line(l, i); }, count, size - i, weights, m,
                         out.from(i, 0), write);
}

// combinations() for any number of lines, a bundle at a time.
template <bool kSquares, class Lines>
void combine_in_bundles(const Lines& line, Index count, Index size, Panel<const double> weights,
                        Index m, Panel<double> out, Bundling bundling) {
  const Index bundles = ceil_div(count, bundling.size), spacing = bundling.far_apart ? bundles : 1;
  for (Index k = 0; k < bundles; ++k) {
    const Index first = bundling.far_apart ? k : k * bundling.size;
    const Index lines = std::min(bundling.size, ceil_div(count - first, spacing));
    Panel<const double> own = weights.from(first, 0);
    double gathered[kSmallBundle * kFewVectors];
    if (bundling.far_apart) {
      for (Index v = 0; v < m; ++v) {
        for (Index l = 0; l < lines; ++l) gathered[kSmallBundle * v + l] = own(l * spacing, v);
      }
      own = {gathered, kSmallBundle};
    }
    combine_bundle<kSquares>([&](Index l, Index i) { return line(first + l * spacing, i); }, lines,
                             size, own, m, out, k == 0 ? Write::kAssign : Write::kAdd);
  }
}

}  // namespace detail

// out(l, v) = line l . vectors(:, v). `row_runs` cuts the lines lengthwise.
template <bool kSquares = false, class Lines>
void threaded_dots(const Lines& line, const ConstBlock& vectors, Block out, Index row_runs,
                   Scratch& scratch, Runtime& runtime) {
  const Index size = vectors.rows(), m = vectors.cols();
  // A stretch of all the vectors has to stay in cache while the lines pass.
  const Index stretch = m <= detail::kFewVectors ? 8192 : 1024;
  const Index lines_per_task =
      round_up(std::max<Index>(32, detail::kTaskEntries * row_runs / std::max<Index>(size, 1)), 8);
  detail::sum_in_tiles(
      size, row_runs, lines_per_task, out, scratch, runtime,
      [&](Index first, Index count, Index first_row, Index rows, Panel<double> to) {
        for (Index i = 0; i < rows; i += stretch) {
          const Index row = first_row + i;
          dots<kSquares>([&](Index l) { return line(first + l, row); }, count,
                         std::min(stretch, rows - i), reading(vectors).from(row, 0), m, to,
                         i == 0 ? Write::kAssign : Write::kAdd);
        }
      });
}

// out(:, v) = sum_l line l weights(l, v), in tasks of `entries_per_task` entries of each line.
// `line_runs` cuts the set of lines.
template <bool kSquares = false, class Lines>
void threaded_combinations(const Lines& line, const ConstBlock& weights, Block out,
                           Index entries_per_task, Index line_runs, Scratch& scratch,
                           Runtime& runtime) {
  const Index m = weights.cols();
  const detail::Bundling bundling(weights.rows(), out.rows(), m);
  detail::sum_in_tiles(
      weights.rows(), line_runs, entries_per_task, out, scratch, runtime,
      [&](Index first, Index size, Index first_line, Index count, Panel<double> to) {
        detail::combine_in_bundles<kSquares>(
            [&](Index l, Index i) { return line(first_line + l, first + i); }, count, size,
            reading(weights).from(first_line, 0), m, to, bundling);
      });
}

}  // namespace sparsepath
