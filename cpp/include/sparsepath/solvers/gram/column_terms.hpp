// What a model's options make of each column, in the form that a Gram pursuit reads.
#pragma once

#include "sparsepath/linalg/simd.hpp"
#include "sparsepath/model/penalties.hpp"

namespace sparsepath {

// Arrays over the columns are padded with zeros to whole strips of four packs.
template <class T>
inline constexpr Index kGramStrip = Index{4} * simd::kLanes<T>;

template <class T>
class ColumnTerms {
 public:
  ColumnTerms(Index features, const Model& model, Rule rule)
      : model_(model),
        ols_(rule == Rule::kOls),
        penalty_factors_(column_factors(model, features)),
        factors_(round_up(features, kGramStrip<T>)) {
    require(model.ridge >= 0 && model.ridge < kInfinity, "ridge must be finite and at least 0");
    std::fill(factors_.data() + features, factors_.data() + factors_.size(), T{0});
  }

  void set(const Design& design) {
    set(design.score_scales());
    for (Index j = 0; j < ridge_.size(); ++j) {
      if (ridge_[j] > 0) ridge_[j] = ridge_weight(design, model_.ridge, j);
    }
  }
  // The ridge is that of normalised columns.
  void set(const VectorXd& score_scales) {
    score_scales_ = score_scales;
    for (const Indices* columns : {&model_.include, &model_.exclude}) {
      for (const Index j : *columns) {
        require(0 <= j && j < score_scales.size(), "include and exclude must name columns");
        score_scales_[j] = 0;
      }
    }
    const auto open = (score_scales_.array() > 0).cast<double>();
    if (model_.ridge > 0) ridge_ = model_.ridge * open;
    Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>> factors(factors_.data(), score_scales.size());
    const auto fill = [&](const auto& values) {
      if (penalty_factors_.size() == 0)
        return static_cast<void>(factors = values.template cast<T>());
      factors =
          (values * penalty_factors_.minCoeff() / penalty_factors_.array()).template cast<T>();
    };
    ols_ ? fill(open) : fill(score_scales_.array());
    if (penalty_factors_.size() > 0) score_scales_.array() /= penalty_factors_.array();
  }

  // A correlation times its score scale is the omp rule's score. 0 if the column is not to be
  // picked.
  const VectorXd& score_scales() const { return score_scales_; }
  // The same up to a common scale, padded. For the ols rule, only the penalty factors count.
  const T* factors() const { return factors_.data(); }
  // What the ridge adds to the diagonal of the Gram matrix.
  bool ridged() const { return ridge_.size() > 0; }
  double ridge(Index column) const { return ridged() ? ridge_[column] : 0; }

 private:
  const Model& model_;
  bool ols_;
  VectorXd penalty_factors_, score_scales_, ridge_;
  Buffer<T> factors_;
};

}  // namespace sparsepath
