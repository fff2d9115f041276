// Limited-memory BFGS: what the last few steps have shown of the Hessian corrects an old factor.
#pragma once

#include <array>

#include "sparsepath/model/hessian_factor.hpp"

namespace sparsepath {

class SecantMemory {
 public:
  void clear() { count_ = 0; }

  // The gradient has risen by `rise` over this step.
  template <class Step, class Rise>
  void add(const Step& step, const Rise& rise) {
    Pair& pair = pairs_[count_++ % kMostPairs];
    pair.step = step;
    pair.rise = rise;
    const double curvature = pair.step.cwiseProduct(pair.rise).sum();
    pair.weight = curvature > 0 ? 1 / curvature : 0;
  }

  // values <- H^-1 values, by the two-loop recursion.
  void solve(HessianFactor& factor, MatrixXd& values) {
    const Index oldest = std::max<Index>(0, count_ - kMostPairs);
    for (Index k = count_ - 1; k >= oldest; --k) {
      Pair& pair = pairs_[k % kMostPairs];
      pair.share = pair.weight * pair.step.cwiseProduct(values).sum();
      values -= pair.share * pair.rise;
    }
    factor.solve(values);
    for (Index k = oldest; k < count_; ++k) {
      const Pair& pair = pairs_[k % kMostPairs];
      values += (pair.share - pair.weight * pair.rise.cwiseProduct(values).sum()) * pair.step;
    }
  }

 private:
  static constexpr Index kMostPairs = 12;
  struct Pair {
    ReusedMatrix step, rise;
    double weight = 0, share = 0;
  };

  std::array<Pair, kMostPairs> pairs_;
  Index count_ = 0;
};

}  // namespace sparsepath
