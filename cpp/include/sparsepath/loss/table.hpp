// The class behind each member of the enumeration Loss.
#pragma once

#include "sparsepath/loss/classes.hpp"
#include "sparsepath/loss/cox.hpp"
#include "sparsepath/loss/huber.hpp"
#include "sparsepath/loss/poisson.hpp"

namespace sparsepath {

struct LossKind {
  Loss loss;
  const char* name;  // in Python
  Response (*read)(const Design& design, const ConstBlock& y, const Model& model, Runtime& runtime);
  std::unique_ptr<SmoothLoss> (*make)(const Design& design, const Response& response);

  template <class Class>
  static LossKind of(Loss loss, const char* name) {
    const auto make = [](const Design& design, const Response& response) {
      return std::unique_ptr<SmoothLoss>(std::make_unique<Class>(design, response));
    };
    return {loss, name, Class::read, make};
  }
};

// Squared error has no row: it is solved by least squares, never by evaluating it.
inline std::vector<LossKind> loss_kinds() {
  return {
      LossKind::of<LogisticLoss>(Loss::kLogistic, "logistic"),
      LossKind::of<MultinomialLoss>(Loss::kMultinomial, "multinomial"),
      LossKind::of<PoissonLoss>(Loss::kPoisson, "poisson"),
      LossKind::of<CoxLoss>(Loss::kCox, "cox"),
      LossKind::of<HuberLoss>(Loss::kHuber, "huber"),
  };
}

inline LossKind kind_of(Loss loss) {
  for (const LossKind& kind : loss_kinds()) {
    if (kind.loss == loss) return kind;
  }
  throw std::invalid_argument("unknown loss");
}

}  // namespace sparsepath
