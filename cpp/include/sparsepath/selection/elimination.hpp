// Backward elimination: remove the group that is least missed for what it costs, and repeat.
#pragma once

#include "sparsepath/selection/subset_fits.hpp"

namespace sparsepath::detail {

// A model from which groups are removed. Each removal is priced by a refit.
class RefittedRemovals {
 public:
  static constexpr bool kCheap = false;

  RefittedRemovals(SubsetFits& fits, const Indices& start)
      : fits_(fits), model_(fits.summary(start)) {}

  const Subset& model() const { return model_; }
  Subset without(Index group) { return fits_.summary(fits_.without(model_.columns, group)); }
  void remove(Index group) { model_ = without(group); }

 private:
  SubsetFits& fits_;
  Subset model_;
};

// The same for plain least squares, from the factor L alone. The vector d_j = L^-1 e_j is
// orthogonal to every column but j, so removing j takes |b_j| / |d_j| out of the fit. Projecting
// the other d_i off d_j, with b_i carried along as one more entry, gives the d_i and b_i of the
// smaller model.
class FactoredRemovals {
 public:
  static constexpr bool kCheap = true;

  FactoredRemovals(Problem& problem, SubsetFits& fits, const Indices& start)
      : fits_(fits), group_(problem.scale().unit), floor_(fits.floor()) {
    Refit& refit = fits.fit(start);
    LeastSquares& fit = *refit.plain();
    fit.polish();
    model_ = fits.summarise(refit);
    norm_ = fit.residual_norm();
    const Index size = fit.size();
    duals_.setIdentity(size + 1, size);
    fit.factor().forward(duals_.topRows(size));
    duals_.row(size) = fit.coefs().col(0);
    for (Index position = 0; position < size; ++position) {
      const Index column = fit.columns()[position] / problem.original().parts();
      positions_[fits.group_of(column)].push_back(position);
    }
  }

  const Subset& model() const { return model_; }
  Subset without(Index group) {
    own_ = duals_(Eigen::seqN(0, duals_.rows()), positions_[group]);
    double lost = 0;
    for (Index k = 0; k < own_.cols(); ++k) {
      lost += std::pow(own_(own_.rows() - 1, k), 2) / direction(own_.col(k)).squaredNorm();
      for (Index later = k + 1; later < own_.cols(); ++later) project(own_.col(later), own_.col(k));
    }
    norm_without_ = std::sqrt(norm_ * norm_ + lost);
    return {fits_.without(model_.columns, group), model_.choices - 1,
            std::max(norm_without_, floor_) * group_};
  }
  void remove(Index group) {
    model_ = without(group);
    norm_ = norm_without_;
    positions_.erase(group);
    for (const auto& [other, positions] : positions_) {
      for (const Index position : positions) {
        for (Index k = 0; k < own_.cols(); ++k) project(duals_.col(position), own_.col(k));
      }
    }
  }

 private:
  static ConstVector direction(const ConstVector& dual) { return dual.head(dual.size() - 1); }
  static void project(Eigen::Ref<VectorXd> dual, const ConstVector& off) {
    dual -= direction(dual).dot(direction(off)) / direction(off).squaredNorm() * off;
  }

  SubsetFits& fits_;
  double group_, floor_, norm_ = 0, norm_without_ = 0;
  Subset model_;
  MatrixXd duals_;                      // d_j above b_j, for each position in the factor
  MatrixXd own_;                        // the last priced group's, made orthogonal
  std::map<Index, Indices> positions_;  // of each group that is left
};

class Elimination {
 public:
  Elimination(Problem& problem, const Criterion& criterion)
      : problem_(problem), fits_(problem), scorer_(criterion, problem) {}

  Indices run(std::vector<Indices> starts) {
    const Model& model = problem_.model();
    const bool factored = problem_.squared() && !model.positive && model.ridge == 0;
    for (Indices& start : starts) {
      std::sort(start.begin(), start.end());
      if (factored) descend(FactoredRemovals(problem_, fits_, start));
      if (!factored) descend(RefittedRemovals(fits_, start));
    }
    // Stale costs can miss a removal, but those at the start of a descent are all fresh.
    for (Indices checked; !factored && checked != best_;) {
      checked = best_;
      descend(RefittedRemovals(fits_, checked));
    }
    return best_;
  }

 private:
  struct Unit {
    Index label;
    double cost = -kInfinity;  // of removing it, as last found
    bool fresh = false;
  };

  // One run towards the empty model. Where a cost takes a refit, only the lowest is brought up to
  // date, until it stays the lowest: a few refits for each removal, instead of one for each group.
  template <class Removals>
  void descend(Removals removals) {
    const Subset& model = removals.model();
    std::vector<Unit> groups;
    for (const Index label : fits_.groups_of(model.columns)) groups.push_back({label});
    const auto renew = [&](Unit& group) {
      group = {group.label, cost(model, removals.without(group.label)), true};
    };
    const auto cheapest = [&] {  // the last of a tie, so that the lowest column stays
      return std::min_element(groups.rbegin(), groups.rend(),
                              [](const Unit& a, const Unit& b) { return a.cost < b.cost; });
    };
    while (consider(model) && !groups.empty()) {
      problem_.runtime().poll();
      if (Removals::kCheap) std::for_each(groups.begin(), groups.end(), renew);
      while (!cheapest()->fresh) renew(*cheapest());
      removals.remove(cheapest()->label);
      // Under `positive` other columns may have gone with it.
      const Indices left = fits_.groups_of(model.columns);
      const auto gone = [&](const Unit& group) {
        return !std::binary_search(left.begin(), left.end(), group.label);
      };
      groups.erase(std::remove_if(groups.begin(), groups.end(), gone), groups.end());
      for (Unit& group : groups) group.fresh = false;
    }
  }

  // The misfit that a removal adds, for each group of price that it saves. Below 1 it pays.
  double cost(const Subset& model, const Subset& smaller) const {
    const double saved = scorer_.price(model) - scorer_.price(smaller);
    const double added =
        scorer_.misfit(smaller.residual_norm) - scorer_.misfit(model.residual_norm);
    return saved > 0 && std::isfinite(saved) ? added / saved : added;
  }

  // Returns whether a subset of the model could still win. The misfit only grows from here.
  bool consider(const Subset& model) {
    if (const double score = scorer_.score(model); score <= best_score_) {
      best_ = model.columns;
      best_score_ = score;
    }
    return scorer_.misfit(model.residual_norm) <= best_score_;
  }

  Problem& problem_;
  SubsetFits fits_;
  Scorer scorer_;
  Indices best_;
  double best_score_ = kInfinity;
};

}  // namespace sparsepath::detail
