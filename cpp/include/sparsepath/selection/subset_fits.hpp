// Fits of one problem on many sets of columns. Least squares moves one factor from each set to the
// next, so neighbouring sets cost O(nk) each.
#pragma once

#include <map>

#include "sparsepath/model/refit.hpp"
#include "sparsepath/selection.hpp"

namespace sparsepath::detail {

class SubsetFits {
 public:
  explicit SubsetFits(Problem& problem) : problem_(problem), parts_(problem.original().parts()) {
    require(problem.outputs() == 1 || !problem.squared(), "a refit needs one signal");
    if (problem.squared()) squared_ = std::make_unique<SquaredRefit>(problem);
  }

  // The group of a column, or the column itself.
  Index group_of(Index column) const {
    return problem_.model().groups.empty() ? column : problem_.model().groups.at(column);
  }
  // Ascending, and each once.
  Indices groups_of(Indices columns) const {
    for (Index& column : columns) column = group_of(column);
    std::sort(columns.begin(), columns.end());
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    return columns;
  }
  Indices without(Indices columns, Index group) const {
    const auto belongs = [&](Index column) { return group_of(column) == group; };
    columns.erase(std::remove_if(columns.begin(), columns.end(), belongs), columns.end());
    return columns;
  }

  // The fit on these columns, valid until the next call.
  Refit& fit(const Indices& columns) {
    const Indices wanted = solver_columns(columns);
    if (squared_) {
      move_factor(wanted);
      // Least squares that meets the sign constraint is the constrained fit too.
      if (!problem_.model().positive || (squared_->plain()->coefs().array() > 0).all()) {
        return *squared_;
      }
    }
    // From scratch, because an iterate that separates classes depends on where it started.
    other_ = make_refit(problem_);
    other_->add(wanted);
    return *other_;
  }

  // The summary of that fit, remembered. `columns` is ascending.
  const Subset& summary(const Indices& columns) {
    const auto known = summaries_.find(columns);
    return known != summaries_.end() ? known->second
                                     : summaries_[columns] = summarise(fit(columns));
  }

  Subset summarise(Refit& fit) {
    if (fit.plain() == nullptr) fit.write(point_);
    Subset subset;
    for (const Index column : fit.plain() != nullptr ? fit.plain()->columns() : point_.support) {
      if (problem_.score_scales()[column] > 0 && column % parts_ == 0) {
        subset.columns.push_back(column / parts_);
      }
    }
    std::sort(subset.columns.begin(), subset.columns.end());
    subset.choices = length(groups_of(subset.columns));
    // Residuals that are only rounding must not rank the models.
    const Refit::Status status = fit.status();
    subset.residual_norm = std::max(status.residual_norm, floor()) * problem_.scale().unit;
    subset.exact_fit = status.exact_fit;
    return subset;
  }

  // The rounding of a standardised residual whose coefficients are no larger than y.
  double floor() const { return 2 * problem_.rounding() * problem_.scale().norm; }

 private:
  // A complex column is two of the solver's. Columns that may not enter are left out.
  Indices solver_columns(const Indices& columns) const {
    Indices expanded;
    for (const Index column : columns) {
      require(0 <= column && column < problem_.cols() / parts_, "a support must name columns");
      for (Index part = 0; part < parts_ && problem_.score_scales()[column * parts_] > 0; ++part) {
        expanded.push_back(column * parts_ + part);
      }
    }
    return expanded;
  }

  void move_factor(const Indices& wanted) {
    LeastSquares& factor = *squared_->plain();
    is_missing_.resize(problem_.cols());
    for (const Index column : wanted) is_missing_[column] = true;
    for (Index position = factor.size() - 1; position >= 0; --position) {
      const Index column = factor.columns()[position];
      if (!is_missing_[column]) factor.remove(position);
      is_missing_[column] = false;
    }
    for (auto next = wanted.begin(); next != wanted.end(); next += parts_) {
      problem_.runtime().poll();
      if (is_missing_[*next]) squared_->add({next, next + parts_});
      std::fill_n(is_missing_.begin() + *next, parts_, false);
    }
  }

  Problem& problem_;
  Index parts_;
  std::unique_ptr<SquaredRefit> squared_;
  std::unique_ptr<Refit> other_;
  std::map<Indices, Subset> summaries_;
  std::vector<bool> is_missing_;
  Point point_;
};

// A criterion's terms, for one problem.
class Scorer {
 public:
  Scorer(const Criterion& criterion, const Problem& problem)
      : criterion_(criterion), squared_(problem.squared()) {}

  double misfit(double residual_norm) const {
    const double norm = std::max(residual_norm, std::numeric_limits<double>::denorm_min());
    return criterion_.misfit_weight * (squared_ ? std::log(norm) : norm * norm);
  }
  double price(const Subset& subset) const {
    const std::size_t size = subset.columns.size();
    return criterion_.size_price.at(size) +
           static_cast<double>(subset.choices) * criterion_.choice_price.at(size);
  }
  double score(const Subset& subset) const {
    if (length(subset.columns) > criterion_.max_size) return kInfinity;
    return misfit(subset.residual_norm) + price(subset);
  }

 private:
  const Criterion& criterion_;
  bool squared_;
};

}  // namespace sparsepath::detail
