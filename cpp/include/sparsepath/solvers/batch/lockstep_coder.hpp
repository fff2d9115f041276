// Codes signals by the direct solver, side by side, with one sweep for all their residuals. It
// needs no Gram matrix, so it serves dictionaries too large for one, complex ones, and groups.
#pragma once

#include <deque>

#include "sparsepath/solvers/batch/block_coder.hpp"
#include "sparsepath/solvers/pursuit.hpp"

namespace sparsepath {

class LockstepCoder final : public BlockCoder {
 public:
  explicit LockstepCoder(const BatchRequest& batch) : batch_(batch) {}

  void load(const SignalBlock& block, Runtime& runtime) override {
    const Index m = block.values.cols();
    Sweeper sweeper(batch_.design, runtime);
    std::deque<Problem> problems;
    std::deque<Pursuit> pursuits;
    for (Index k = 0; k < m; ++k) {
      problems.emplace_back(batch_.design, block.values.col(k), batch_.model, runtime);
      pursuits.emplace_back(problems.back(), sweeper, batch_.limits.of(block.first + k));
    }
    auto residuals = residuals_.matrix(block.values.rows(), m);
    for (std::vector<Pursuit*> running;; running.clear()) {
      for (Pursuit& pursuit : pursuits) {
        if (pursuit.finished()) continue;
        residuals.col(length(running)) = pursuit.fit().residual();
        running.push_back(&pursuit);
      }
      if (running.empty()) break;
      auto estimates = estimates_.matrix(batch_.design.cols(), length(running));
      const double radius = sweeper.sweep(residuals.leftCols(length(running)), estimates);
      for (Index k = 0; k < length(running); ++k) running[k]->step(estimates.col(k), radius);
    }
    fits_.resize(m);
    for (Index k = 0; k < m; ++k) pursuits[k].write(fits_[k]);
  }

  bool write(Index k, Fit& fit) override {
    std::swap(fit, fits_[k]);
    return true;
  }

 private:
  const BatchRequest& batch_;
  Scratch residuals_, estimates_;
  std::vector<Fit> fits_;
};

}  // namespace sparsepath
