// The class behind each member of the enumeration Loss.
#pragma once

#include "sparsepath/loss/classes.hpp"
#include "sparsepath/model/options.hpp"

namespace sparsepath {

struct LossKind {
  Loss loss;
  Response (*read)(const Design& design, const ConstBlock& y);
  std::unique_ptr<SmoothLoss> (*make)(const Design& design, const MatrixXd& response);

  template <class Class>
  static LossKind of(Loss loss) {
    const auto make = [](const Design& design, const MatrixXd& response) {
      return std::unique_ptr<SmoothLoss>(std::make_unique<Class>(design, response));
    };
    return {loss, Class::read, make};
  }
};

// Squared error has no row: it is solved by least squares, never by evaluating it.
inline LossKind kind_of(Loss loss) {
  for (const LossKind& kind : {
           LossKind::of<LogisticLoss>(Loss::kLogistic),
           LossKind::of<MultinomialLoss>(Loss::kMultinomial),
       }) {
    if (kind.loss == loss) return kind;
  }
  throw std::invalid_argument("unknown loss");
}

}  // namespace sparsepath
