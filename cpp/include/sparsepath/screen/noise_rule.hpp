// Whether max_j score_scale_j |u_j'r| has fallen to a threshold. One column above it proves that it
// has not, so the last such witness is tried before any sweep.
#pragma once

#include "sparsepath/linalg/scans.hpp"
#include "sparsepath/screen/sweeper.hpp"

namespace sparsepath {

class NoiseRule {
 public:
  NoiseRule(Problem& problem, Sweeper& sweeper, double threshold)
      : problem_(problem), sweeper_(sweeper), threshold_(threshold) {}

  // `fitted` columns are left out: what a ridge leaves of their correlation is no signal.
  bool reached(const ConstBlock& residual, const Indices& fitted = {}) {
    if (!witness_.empty() && std::count(fitted.begin(), fitted.end(), witness_[0]) > 0)
      witness_.clear();
    if (witness_holds(residual)) return false;
    auto values = values_.vector(problem_.cols());
    if (sweeper_.plan().sketch) {
      sweeper_.sweep(residual, values);
      name_witness(values, fitted);
      if (witness_holds(residual)) return false;
    }
    sweeper_.sweep_exactly(residual, values);
    return name_witness(values, fitted) <= threshold_;
  }

 private:
  double score(Index column, double correlation) const {
    return problem_.score_scales()[column] *
           scan::magnitude(scan::Single{correlation}, problem_.model().positive)[0];
  }

  bool witness_holds(const ConstBlock& residual) {
    if (witness_.empty()) return false;
    Eigen::Matrix<double, 1, 1> value;
    problem_.correlate(witness_, residual, value);
    return score(witness_[0], value[0]) > threshold_;
  }

  double name_witness(Eigen::Ref<VectorXd> values, const Indices& fitted) {
    for (const Index column : fitted) values[column] = 0;
    witness_.clear();
    double best = 0;
    for (Index j = 0; j < values.size(); ++j) {
      if (score(j, values[j]) > best) best = score(j, values[j]), witness_.assign(1, j);
    }
    return best;
  }

  Problem& problem_;
  Sweeper& sweeper_;
  double threshold_;
  Indices witness_;
  Scratch values_;
};

}  // namespace sparsepath
