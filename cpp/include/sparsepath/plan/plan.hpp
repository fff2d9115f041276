// Every choice of route. A route changes the time of a solve and never its answer, and each choice
// depends on shapes and options alone, never on threads or on earlier calls.
//
// A route is taken where it applies and pays. Costs are in the unit of MatrixCosts. They and the
// break-even sizes were measured on the shapes in bench/.
#pragma once

#include "sparsepath/design/design.hpp"
#include "sparsepath/model/options.hpp"

namespace sparsepath {

// How a direct solver finds the columns that matter.
struct SweepPlan {
  bool sketch;
  bool screening;         // looking at a few columns is much cheaper than looking at all
  Index most_to_watch;    // between two sweeps
  Index most_to_rescore;  // more than this are cheaper to score in one sweep than one by one
  Index most_if_blurred;  // the same where a sweep is not accurate enough to decide
  Index most_guesses;     // that OMP checks in one sweep
  Index most_vectors;     // in that sweep, so that its estimates stay small beside X

  Index look_ahead(Index outputs) const { return std::min(most_guesses, most_vectors / outputs); }
};

struct BatchPlan {
  Route route = Route::kAlone;
  Index block = 1;             // signals that are coded together
  double cost = 0;             // of the whole batch, as Runtime::for_each counts it
  bool needs_double = false;   // long sums in float would leave too many choices in doubt
  bool shares_blocks = false;  // threads take whole blocks; otherwise they share each sweep
};

struct LassoPlan {
  Index exact_steps = 0;             // the homotopy's budget, before the iteration takes over
  Index largest_exact_support = -1;  // for which the iteration may hand back to it
  Index most_working_columns = 0;    // more than this are iterated on together with all the rest
  Index patience = 0;                // iterations that may pass without progress, at the least

  // The homotopy would take about two steps for each non-zero, each as dear as an iteration.
  template <class Nonzeros>
  bool hands_back(Index iterations, const Nonzeros& nonzeros) const {
    if (iterations < 200 || largest_exact_support < 0) return false;
    const Index size = nonzeros();
    return size <= largest_exact_support && iterations > 200 + 2 * size;
  }
};

class Plan {
 public:
  Plan(const Design& design, const Runtime& runtime)
      : design_(design),
        traits_(design.matrix().traits()),
        runtime_(runtime),
        n_(design.rows()),
        p_(design.cols()) {}

  SweepPlan sweeps(Index most_steps) const {
    // Past 32,768 rows the sketch's error is no longer small beside the correlations of noise.
    // Building it costs about two exact sweeps.
    const bool sketch = dense() && traits_.may_copy && n_ <= 32768 &&
                        take(Route::kSketch, n_ >= 32 && p_ >= 16 && n_ * p_ >= 12288 &&
                                                 (most_steps > 4 || design_.options().reused)) &&
                        design_.inverse_norms().maxCoeff() < kLargestSketchScale;
    const bool large = sparse() ? p_ >= 4096 : dense() && has_entries(sketch ? 16 : 19);
    const bool worth_guessing = large && p_ >= 128 && has_entries(sketch && n_ >= 128 ? 17 : 19);
    SweepPlan plan{};
    plan.sketch = sketch;
    plan.screening = take(Route::kScreening, large);
    // Without a sketch, watched columns are held in double, which must not add up to a copy of X.
    plan.most_to_watch = 32 + p_ / (sketch ? 5 : 24);
    plan.most_to_rescore = columns_are_dear() ? 8 : 24 + p_ / 12;
    plan.most_if_blurred = columns_are_dear() ? plan.most_to_rescore : kNever;
    plan.most_guesses = !take(Route::kLookAhead, worth_guessing) ? 0 : sparse() ? 7 : 31;
    plan.most_vectors = forced() ? kNever : std::min(n_, p_) / 32;
    return plan;
  }

  // How many of these idle columns or groups a Bregman path watches.
  Index watch_budget(Index groups) const {
    if (forced()) return take(Route::kScreening, true) ? 1 + groups / 8 : groups;
    return columns_are_dear() ? 24 : std::clamp<Index>(groups / 40, 96, 1024);
  }

  // Whether the Bregman iteration should use whole products, rather than a Gram block between this
  // many watched and ever active columns. That records less, so it is kept for large problems.
  bool iterates_matrix_free(Index watched, Index ever_active) const {
    const double block = static_cast<double>(watched) * static_cast<double>(ever_active);
    const bool pays =
        columns_are_dear() ? p_ > 1024 : ever_active > 2048 && block > 2 * product_cost();
    return traits_.parts == 2 || ever_active > 16000 || take(Route::kMatrixFree, pays);
  }

  // Compression repays a solver that takes more steps than this, each with one more column.
  Index steps_to_repay_compression() const {
    if (!real_dense() || p_ > 8192 || n_ <= p_) return kNever;
    if (!take(Route::kCompression, n_ >= std::max<Index>(256, 2 * p_))) return kNever;
    return forced() ? 0 : p_ / 6 + 16;
  }
  // Bregman paths take many steps, but only on the watched columns.
  bool compresses_bregman() const {
    return steps_to_repay_compression() < kNever && p_ <= 1024 && !iterates_matrix_free(0, 0);
  }

  // kGramColumns or kWholeGram, if either beats the direct solver for OMP on one signal.
  std::optional<Route> gram_route(const Limits& limits, const Model& model, Rule rule) const {
    if (!gram_applies(model) || model.positive || limits.max_steps || limits.t_max) return {};
    const auto n = static_cast<double>(n_), p = static_cast<double>(p_);
    const auto k =
        static_cast<double>(std::min({model.ridge > 0 ? p_ : n_, p_, limits.most_steps()}));
    const MatrixCosts matrix = design_.matrix().costs();

    const double building_sketch = 6 * n * p;
    const double sweep = rule == Rule::kOls ? 2 * matrix.product : n * p / 2;
    const double choosing = 15 * p + kStepOverhead;
    const double refitting = 2 * matrix.column + 7.5 * n + k * (2.7 * n + k);
    const double direct = building_sketch + k * (sweep + choosing + refitting);

    const double gram_steps = k * (1.25 * p * k + matrix.column);
    const double by_columns = k * (matrix.product + matrix.column) + gram_steps;
    // A rule that depends on the data may stop long before the whole matrix has paid.
    const bool may_stop_early = limits.max_residual_norm || limits.noise_std;
    const double whole = may_stop_early ? kInfinity : 1.2 * n * p * (p / 2 + 16) + gram_steps;

    const bool pays = n_ * p_ <= (Index{1} << 22) && std::min(by_columns, whole) < direct;
    if (take(Route::kWholeGram, pays && whole < by_columns)) return Route::kWholeGram;
    if (take(Route::kGramColumns, pays)) return Route::kGramColumns;
    return {};
  }

  BatchPlan batch(Index signals, bool masked, const BatchLimits& limits, const Model& model,
                  Rule rule) const {
    const Index steps = typical_steps(limits);
    // These routes keep copies of X. A small X may always be copied.
    const bool packed = gram_applies(model) && p_ < (Index{1} << 24) &&
                        n_ * p_ <= (Index{1} << (traits_.may_copy ? 26 : 16));
    // The Gram matrix costs about as much as p / 3 steps of the direct solver.
    const bool gram_pays = signals * steps >= p_ / 3 || (design_.options().reused && p_ <= 2048);
    BatchPlan plan;
    plan.cost = static_cast<double>(signals * steps) * static_cast<double>(n_ * p_);
    if (masked) {
      if (packed && take(Route::kMasked, signals >= 8)) plan.route = Route::kMasked, plan.block = 8;
    } else if (packed && p_ <= kMostGramColumns && take(Route::kBatchGram, gram_pays)) {
      plan.route = Route::kBatchGram;
      plan.block = std::clamp<Index>(65536 / (n_ + p_), 8, 48);  // stays in cache
      plan.cost =
          static_cast<double>(signals * p_) * static_cast<double>(n_ + steps * (steps + 40)) / 4;
      plan.needs_double = n_ > 1024;
    } else if (rule == Rule::kOmp && take(Route::kLockstep, dense() && signals >= 4)) {
      plan.route = Route::kLockstep;
      plan.block = std::clamp<Index>((Index{1} << 21) / (n_ + p_), 1, 24);
    }
    const bool by_gram = plan.route == Route::kBatchGram || plan.route == Route::kMasked;
    plan.shares_blocks =
        traits_.storage != Storage::kImplicit &&
        (by_gram || ceil_div(signals, plan.block) >= Index{4} * runtime_.threads());
    return plan;
  }

  LassoPlan lasso(const Model& model, Index outputs) const {
    LassoPlan plan;
    const double entries =
        dense() ? static_cast<double>(n_ * p_) : 20 * static_cast<double>(n_ + p_);
    plan.patience =
        static_cast<Index>(std::clamp(4e9 / entries / static_cast<double>(outputs), 500.0, 2e4));
    if (!columns_are_dear() && take(Route::kScreening, p_ >= 128 && has_entries(13)))
      plan.most_working_columns = sparse() || !has_entries(24) ? p_ / 2 : p_ / 4;
    if (!model.groups.empty() || outputs * traits_.parts > 1) return plan;
    if (forced()) {
      plan.exact_steps = take(Route::kIteration, false) ? 0 : kNever;
      return plan;
    }
    // The homotopy keeps up with the iteration for about this many knots. Each knot of an operator
    // costs what an iteration does, and a column to store besides.
    const Index rank = model.ridge > 0 ? p_ : std::min(n_, p_);
    const Index budget = columns_are_dear() ? 0 : dense() ? 800 : 400;
    plan.exact_steps = rank <= 400 + budget / 2 ? kNever : budget;
    plan.largest_exact_support =
        columns_are_dear() ? std::min<Index>(4096, (Index{1} << 22) / n_) : 4096;
    return plan;
  }
  // Whether an iteration leaves the columns' lengths as they are.
  bool keeps_own_scale() const { return columns_are_dear(); }

  // A path has about as many knots as a pursuit to a residual has steps, so it is planned as one.
  BatchPlan lasso_batch(Index signals, const Model& model) const {
    BatchPlan plan = batch(signals, false, {}, model, Rule::kOls);
    if (plan.route == Route::kAlone) plan.cost *= 10;
    // A search in float takes two more rounds of refinement, which a tall X does not repay.
    plan.needs_double = plan.needs_double || n_ >= p_;
    return plan;
  }

  // After this many signals of a block have failed in float, a second Gram matrix in double beats
  // the direct solver, of which it costs about 2p steps.
  Index failures_to_repay_double(Index signals, Index block, const BatchLimits& limits) const {
    return 2 + 2 * p_ / std::max<Index>(1, typical_steps(limits) * signals / block);
  }

 private:
  static constexpr Index kMostGramColumns = 6144;  // 300 MB in double
  static constexpr double kStepOverhead = 12000;
  static constexpr double kLargestSketchScale = std::numeric_limits<double>::max() / 0x1p60;

  bool forced() const { return runtime_.forced_routes.has_value(); }
  bool take(Route route, bool pays) const {
    const auto& only = runtime_.forced_routes;
    return only ? only->has(route) : pays;
  }

  bool dense() const { return traits_.storage == Storage::kDense; }
  bool sparse() const { return traits_.storage == Storage::kSparse; }
  bool real_dense() const { return dense() && traits_.parts == 1; }
  bool has_entries(int log2) const { return n_ * p_ >= (Index{1} << log2); }
  bool columns_are_dear() const { return traits_.storage == Storage::kImplicit; }  // a product each
  double product_cost() const {
    if (!sparse()) return design_.matrix().costs().product;
    Index entries = n_ + p_;
    for (Index j = 0; j < p_; ++j) entries += design_.matrix().nonzeros(j).size;
    return 15 * static_cast<double>(entries);
  }
  bool gram_applies(const Model& model) const {
    return real_dense() && model.loss == Loss::kSquared && model.groups.empty() &&
           model.offset.size() == 0;
  }
  Index typical_steps(const BatchLimits& limits) const {
    const Index rank = std::min(n_, p_);
    return std::min(rank, limits.of(0).n_nonzero_coefs.value_or(std::max<Index>(4, rank / 8)));
  }

  const Design& design_;
  const MatrixTraits& traits_;
  const Runtime& runtime_;
  Index n_, p_;
};

}  // namespace sparsepath
