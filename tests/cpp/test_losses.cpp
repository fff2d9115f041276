// Each loss against differences of its own deviance, and the solvers on it.
#include "support.hpp"

namespace sparsepath::testing {

// A response for this loss that grows with `signal`. Cox's times have ties.
inline MatrixXd response_for(Loss loss, const VectorXd& signal) {
  if (loss == Loss::kPoisson) return (signal / 3).array().exp().floor();
  if (loss == Loss::kLogistic) return (signal.array() > 0).cast<double>();
  if (loss == Loss::kMultinomial) return signal.array().abs().min(2).floor();
  MatrixXd y = signal;
  if (loss == Loss::kHuber) y.topRows(3).setConstant(1e3);
  if (loss != Loss::kCox) return y;
  y.resize(signal.size(), 2);
  for (Index i = 0; i < y.rows(); ++i) y.row(i) << std::round(-signal[i]), i % 3 > 0 ? 1 : 0;
  return y;
}

TEST_CASE("a loss's residual and curvature are the derivatives of its deviance") {
  std::mt19937 rng(1);
  Prepared given({60, 10, 3});
  DesignOptions options;
  options.fit_intercept = true;
  options.sample_weight = VectorXd::LinSpaced(60, 0, 2);
  const Design design(given.matrix, options, given.runtime);
  for (const LossKind& kind : loss_kinds()) {
    CAPTURE(kind.name);
    Model model;
    model.loss = kind.loss;
    const Index outputs = kind.loss == Loss::kMultinomial ? 3 : 1;
    if (kind.loss != Loss::kHuber) model.offset = gaussian(60, outputs, rng);
    const Problem problem(design, response_for(kind.loss, given.y), model, given.runtime);
    const auto loss = problem.make_loss();
    const MatrixXd roots = design.root_weights().asDiagonal();
    const MatrixXd at = roots * gaussian(60, outputs, rng);
    MatrixXd move = MatrixXd::Zero(60, outputs), curved(60, 1);
    move.col(0) = 1e-6 * roots * gaussian(60, 1, rng);
    loss->evaluate(at + move);
    const double deviance_after = loss->deviance();
    const MatrixXd residual_after = loss->residual();
    loss->evaluate(at - move);
    const double rise = deviance_after - loss->deviance();
    const VectorXd fall = (loss->residual() - residual_after).col(0) / 2;
    loss->evaluate(at);
    CHECK(rise / loss->residual().col(0).dot(move.col(0)) == doctest::Approx(-4).epsilon(1e-4));
    loss->apply_curvature(0, 0, move.col(0), curved);
    // Huber's outliers are given a little curvature on purpose.
    CHECK((curved - fall).norm() < (kind.loss == Loss::kHuber ? 1e-2 : 1e-6) * fall.norm());
    CHECK(fall.norm() <= loss->curvature_bound() * move.norm());
  }
}

TEST_CASE("both solvers find the true columns under each loss for numbers") {
  Prepared given({300, 200, 3});
  DesignOptions options;
  options.fit_intercept = true;
  const Design design(given.matrix, options, given.runtime);
  Limits limits;
  limits.n_nonzero_coefs = 3;
  for (const Loss loss : {Loss::kPoisson, Loss::kCox, Loss::kHuber}) {
    CAPTURE(kind_of(loss).name);
    Model model;
    model.loss = loss;
    const MatrixXd y = response_for(loss, given.y);
    const Fit fit = omp(design, y, limits, given.runtime, model);
    const Path path = lb_path(design, y, limits, {}, given.runtime, model).path;
    for (const VectorXd& coef : {fit.dense(200), given.coef_at(path, length(path.t) - 1)}) {
      CHECK((coef[0] > 0 && coef[66] < 0 && coef[133] > 0));
    }
  }
  const double noise = robust_noise_std(design, response_for(Loss::kHuber, given.y), given.runtime);
  CHECK(noise == doctest::Approx(0.5).epsilon(0.1));
}

TEST_CASE("a response or an offset that a loss cannot model is refused") {
  Prepared given({20, 5, 1});
  const auto solve = [&](Loss loss, const MatrixXd& y, const MatrixXd& offset = {}) {
    Model model;
    model.loss = loss;
    model.offset = offset;
    omp(given.design, y, at_most_steps(1), given.runtime, model);
  };
  const MatrixXd ones = MatrixXd::Ones(20, 1);
  CHECK_THROWS_AS(solve(Loss::kPoisson, -ones), std::invalid_argument);
  CHECK_THROWS_AS(solve(Loss::kPoisson, ones * kInfinity), NonFiniteInput);
  CHECK_THROWS_AS(solve(Loss::kCox, ones), std::invalid_argument);
  CHECK_THROWS_AS(solve(Loss::kCox, MatrixXd::Zero(20, 2)), std::invalid_argument);
  CHECK_THROWS_AS(solve(Loss::kHuber, ones, ones), std::invalid_argument);
  CHECK_THROWS_AS(solve(Loss::kSquared, ones, ones.topRows(19)), std::invalid_argument);
}

}  // namespace sparsepath::testing
