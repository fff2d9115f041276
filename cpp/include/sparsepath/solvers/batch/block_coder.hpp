// Ways to code a block of signals. Each may decline a signal, which is then solved alone.
#pragma once

#include "sparsepath/plan/plan.hpp"
#include "sparsepath/solvers.hpp"
#include "sparsepath/solvers/batch/codes.hpp"

namespace sparsepath {

struct BatchRequest {
  const Design& design;
  const Signals& signals;
  const BatchLimits& limits;
  const Model& model;
  Rule rule;

  // A mask is a count of zero, so a masked signal has a design of its own on the same matrix.
  // With nothing observed, y is zero and any weights will do.
  DesignOptions observing(const ConstVector& mask) const {
    DesignOptions options = design.options();
    options.reused = false;
    if (design.weights().dot(mask) == 0) return options;
    if (options.sample_counts.size() == 0) options.sample_counts.setOnes(mask.size());
    options.sample_counts.array() *= mask.array();
    return options;
  }
};

// Signals `first` on. Unobserved entries are zero, and the mask has no columns if there is none.
struct SignalBlock {
  Index first;
  Eigen::Map<MatrixXd> values, mask;
};

// One coder serves one thread. This one declines everything.
class BlockCoder {
 public:
  BlockCoder() = default;
  BlockCoder(const BlockCoder&) = delete;
  BlockCoder& operator=(const BlockCoder&) = delete;
  virtual ~BlockCoder() = default;

  virtual void load(const SignalBlock& /*block*/, Runtime& /*runtime*/) {}
  // The code of signal k of the block, unless it is declined.
  virtual bool write(Index /*k*/, Fit& /*fit*/) { return false; }
};

}  // namespace sparsepath
