// Estimates of correlations U'v, as cheaply as the design allows. Each call returns a radius: no
// estimate is further than that times |v| from the truth.
#pragma once

#include "sparsepath/design/sketch.hpp"
#include "sparsepath/model/problem.hpp"

namespace sparsepath {

class Sweeper {
 public:
  Sweeper(const Design& design, Runtime& runtime, Index most_steps = kNever)
      : design_(design), runtime_(runtime), plan_(Plan(design, runtime).sweeps(most_steps)) {}

  const SweepPlan& plan() const { return plan_; }

  double sweep(const ConstBlock& vectors, Block out) {
    return plan_.sketch ? from_sketch(nullptr, vectors, out) : sweep_exactly(vectors, out);
  }
  double sweep_exactly(const ConstBlock& vectors, Block out) {
    design_.correlate(vectors, out, space_, runtime_);
    return design_.correlation_radius();
  }
  double estimate(Problem& problem, const Indices& columns, const ConstBlock& vectors, Block out) {
    if (plan_.sketch && !columns.empty()) return from_sketch(columns.data(), vectors, out);
    problem.correlate(columns, vectors, out);
    return problem.rounding();
  }

 private:
  double from_sketch(const Index* columns, const ConstBlock& vectors, Block out) {
    if (sketch_ == nullptr) sketch_ = &design_.cached<Sketch>(runtime_);
    sketch_->prepare(vectors, probe_);
    sketch_->correlate(probe_, columns, out, runtime_);
    return probe_.radius;
  }

  const Design& design_;
  Runtime& runtime_;
  SweepPlan plan_;
  const Sketch* sketch_ = nullptr;
  Sketch::Probe probe_;
  Design::Workspace space_;
};

}  // namespace sparsepath
