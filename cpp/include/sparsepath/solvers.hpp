// The solvers' declarations. Each is defined in the file of its name in solvers/.
#pragma once

#include "sparsepath/design/design.hpp"
#include "sparsepath/model/results.hpp"
#include "sparsepath/model/signals.hpp"

namespace sparsepath {

// Orthogonal matching pursuit. Several columns of y are fitted on one support.
Fit omp(const Design& design, const ConstBlock& y, const Limits& limits, Runtime& runtime,
        const Model& model = {}, Rule rule = Rule::kOmp);

// Every point of the pursuit, at t = 0, 1, 2, ...
Path omp_path(const Design& design, const ConstBlock& y, const Limits& limits, Runtime& runtime,
              const Model& model = {}, Rule rule = Rule::kOmp);

// One support for all the columns of Y, chosen by the 2-norm of each row of X'R. The residual
// limit is on the Frobenius norm of R.
Codes<double> omp_joint(const Design& design, const ConstBlock& Y, const Limits& limits,
                        Runtime& runtime, const Model& model = {});

// A pursuit for each signal. T, float or double, is the precision of the arithmetic and the codes.
template <class T = double>
Codes<T> omp_batch(const Design& design, const Signals& signals, const BatchLimits& limits,
                   Runtime& runtime, const Model& model = {}, Rule rule = Rule::kOmp);

// The same from X'X and X'Y alone. Residual norms are NaN without y's squared norms.
Codes<double> omp_gram(const GramData& data, const BatchLimits& limits, Runtime& runtime,
                       const Model& model = {}, Rule rule = Rule::kOmp);

// Codes a batch of signals by OMP within these limits, and improves the atoms on them. If batches
// are drawn again and again from one set of signals, `total_signals` is its size.
void k_svd_step(DictionaryState& state, MatrixXd signals, Limits limits, Runtime& runtime,
                Index total_signals = kNever);

// The inverse scale space path, which is constant between its points.
Path iss_path(const Design& design, const ConstVector& y, const Limits& limits, Runtime& runtime,
              const Model& model = {});

// Linear in 1 / t between its points. A complete path's last point has t = infinity.
Path lasso_path(const Design& design, const ConstVector& y, const Limits& limits, Runtime& runtime,
                const Model& model = {});

// One point of the LASSO, with its relative duality gap. A group or a complex column is penalised
// by its 2-norm. With alpha = 0 and model.positive, this is non-negative least squares.
Fit lasso(const Design& design, const ConstVector& y, const LassoOptions& options, Runtime& runtime,
          const Model& model = {});

// The same for each signal. T, float or double, is the precision of the codes.
template <class T = double>
Codes<T> lasso_batch(const Design& design, const Signals& signals, const LassoOptions& options,
                     Runtime& runtime, const Model& model = {});

// One support for all the columns of Y: the penalty is the sum of the 2-norms of the rows of B.
Codes<double> lasso_joint(const Design& design, const ConstBlock& Y, const LassoOptions& options,
                          Runtime& runtime, const Model& model = {});

// The vector that proves the gap of lasso() or lasso_joint(), in rows weighted like the residual.
MatrixXd lasso_dual(const Design& design, const ConstBlock& Y, const LassoOptions& options,
                    Runtime& runtime, const Model& model = {});

// The linearized Bregman iteration.
BregmanPath lb_path(const Design& design, const ConstBlock& y, const Limits& limits,
                    const BregmanOptions& options, Runtime& runtime, const Model& model = {});

// Its limit as the step shrinks. max_steps counts changes of support.
BregmanPath linearized_iss_path(const Design& design, const ConstBlock& y, const Limits& limits,
                                const BregmanOptions& options, Runtime& runtime,
                                const Model& model = {});

// Continue the iteration or the flow on a fixed support, from x, with g = targets - gram x. They
// return x and its integral, all in the units of BregmanReplay.
std::pair<VectorXd, VectorXd> replay_iterations(const MatrixXd& gram, const VectorXd& targets,
                                                const VectorXd& x, const VectorXd& bounds,
                                                Indices block_starts, double kappa,
                                                const StepRuns& steps, Runtime& runtime);
std::pair<VectorXd, VectorXd> replay_flow(const MatrixXd& gram, const VectorXd& targets,
                                          const VectorXd& x, double kappa, double time);

}  // namespace sparsepath
