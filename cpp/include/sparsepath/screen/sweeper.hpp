// Estimates of correlations U'v, as cheaply as the design allows. Each call returns a radius: no
// estimate is further than that times |v| from the truth.
#pragma once

#include "sparsepath/model/problem.hpp"
#include "sparsepath/screen/sketch.hpp"

namespace sparsepath {

class Sweeper {
 public:
  // Building the sketch costs about two exact sweeps, so very short solves go without.
  Sweeper(const Design& design, Runtime& runtime, Index most_steps = Thresholds::kNever)
      : design_(design),
        runtime_(runtime),
        wants_sketch_(Sketch::applies(design) && (most_steps > 4 || design.options().reused)) {}

  // Whether looking at a few columns is much cheaper than looking at all.
  bool selective() const {
    const Storage storage = design_.matrix().traits().storage;
    if (storage == Storage::kSparse) return design_.cols() >= 4096;
    return storage == Storage::kDense &&
           design_.rows() * design_.cols() >= (Index{1} << (wants_sketch_ ? 16 : 19));
  }
  bool sketched() const { return wants_sketch_; }

  double sweep(const ConstBlock& vectors, Block out) {
    return wants_sketch_ ? from_sketch(nullptr, vectors, out) : sweep_exactly(vectors, out);
  }
  double sweep_exactly(const ConstBlock& vectors, Block out) {
    design_.correlate(vectors, out, space_, runtime_);
    return design_.correlation_radius();
  }
  double estimate(Problem& problem, const Indices& columns, const ConstBlock& vectors, Block out) {
    if (wants_sketch_ && !columns.empty()) return from_sketch(columns.data(), vectors, out);
    problem.correlate(columns, vectors, out);
    return problem.rounding();
  }

  // Without a sketch, watched columns are held in double, which must not add up to a copy of X.
  Index most_to_watch() const { return 32 + design_.cols() / (wants_sketch_ ? 5 : 24); }

  // More columns than this are cheaper to score exactly in one sweep than one by one.
  Index most_to_rescore() const {
    return design_.matrix().traits().storage == Storage::kImplicit ? 8 : 24 + design_.cols() / 12;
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
  bool wants_sketch_;
  const Sketch* sketch_ = nullptr;
  Sketch::Probe probe_;
  Design::Workspace space_;
};

}  // namespace sparsepath
