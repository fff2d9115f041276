// The Gram matrix of a design's columns.
#pragma once

#include "sparsepath/design/design.hpp"

namespace sparsepath {

// Writes (P U)'(P U) to `out` (p by p), where `project` applies the projection P to a block.
inline void fill_gram(const Design& design, const std::function<void(Block)>& project,
                      Panel<double> out, Runtime& runtime) {
  constexpr Index kWidth = 32;
  struct Space {
    Scratch columns, products;
    Design::Workspace design;
  };
  const Index n = design.rows(), p = design.cols(), blocks = ceil_div(p, kWidth);
  std::vector<Space> spaces(runtime.threads());
  // Only the upper triangle is computed, so long and short blocks alternate among the tasks.
  const auto fill = [&](Index task, int worker, Runtime& inner) {
    const Index first = (task % 2 == 0 ? blocks - 1 - task / 2 : task / 2) * kWidth;
    const Index width = std::min(kWidth, p - first);
    Space& space = spaces[worker];
    auto columns = space.columns.matrix(round_up(n, 16) + 8, width).topRows(n);
    auto products = space.products.matrix(round_up(first + width, 16) + 8, width);
    design.read(0, first, columns);
    if (project) project(columns);
    design.correlate(columns, products.topRows(first + width), space.design, inner);
    for (Index k = 0; k < width; ++k) {
      for (Index j = 0; j <= first + k; ++j) out(j, first + k) = products(j, k);
    }
    for (Index j = 0; j < first + width; ++j) {
      for (Index k = std::max<Index>(0, j - first); k < width; ++k) {
        out(first + k, j) = products(j, k);
      }
    }
  };
  if (blocks < 8) {
    for (Index task = 0; task < blocks; ++task) fill(task, 0, runtime);
    return;
  }
  runtime.for_each(blocks, static_cast<double>(n * p) * static_cast<double>(p) / 8,
                   [&](Index task, int worker) {
                     Runtime serial(runtime, worker);
                     fill(task, worker, serial);
                   });
  runtime.work.passes += static_cast<double>(blocks + 1) / 2;
}

}  // namespace sparsepath
