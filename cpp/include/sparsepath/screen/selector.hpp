// The greedy choice, exactly, from inexact correlations. A unit (a column or a group) scores
// reach * magnitude. Estimates only rule out units whose upper bound is below another's lower
// bound; if more than one is left, exact correlations decide. Scores within the rounding radius of
// the best are tied, and the lowest unit wins.
#pragma once

#include "sparsepath/design/grouping.hpp"
#include "sparsepath/model/refit.hpp"
#include "sparsepath/screen/scans.hpp"
#include "sparsepath/screen/sweeper.hpp"

namespace sparsepath {

struct Choice {
  Index unit = -1;    // none, if no correlation is above the floor
  double score = 0;   // a lower bound; exact if it is not above the `decisive` score
  double to_tie = 0;  // a unit whose upper bound is below this could not have changed the choice
};

// Some units, each with a number whose magnitude is within `radius` of its true one.
struct Candidates {
  const Index* units;  // null for all of them
  const double* values;
  const double* reach;
  Index count;
  double radius;
};

class Selector {
 public:
  Selector(Problem& problem, Sweeper& sweeper)
      : problem_(problem),
        sweeper_(sweeper),
        grouping_(problem.model().groups, problem.original().parts(), problem.gains()),
        reach_(grouping_.reach(problem.gains())),
        one_sided_(problem.model().positive) {}

  const Grouping& grouping() const { return grouping_; }
  VectorXd& reach() { return reach_; }  // 0 takes a unit out of the running

  // Every unit, from estimates (p by outputs) that are within `radius` of the correlations.
  Candidates everyone(const ConstBlock& estimates, double radius) {
    return {nullptr, magnitudes(nullptr, estimates, all_), reach_.data(), reach_.size(), radius};
  }

  // One number for each unit, from one row for each of their columns in order.
  const double* magnitudes(const Indices* units, const ConstBlock& rows, Scratch& space) const {
    if (grouping_.trivial() && rows.cols() == 1) return rows.data();
    auto out = space.vector(units != nullptr ? length(*units) : reach_.size());
    if (grouping_.trivial()) {
      out = rows.col(0).cwiseAbs2();
      for (Index v = 1; v < rows.cols(); ++v) out += rows.col(v).cwiseAbs2();
    }
    for (Index k = 0, row = 0; !grouping_.trivial() && k < out.size(); ++k) {
      const Index unit = units != nullptr ? (*units)[k] : k;
      double squares = 0, gains = 0;
      for (Index member = 0; member < grouping_.size(unit); ++member, ++row) {
        const Index column = grouping_.member(unit, member);
        const double gain = problem_.gains()[column] * problem_.gains()[column];
        for (Index v = 0; v < rows.cols(); ++v) {
          squares += gain * std::pow(rows(units != nullptr ? row : column, v), 2);
        }
        gains += gain;
      }
      out[k] = gains > 0 ? squares / gains : 0;
    }
    out = out.cwiseSqrt();
    return out.data();
  }

  // For scans: the most that each candidate could score, with `slack` added to its magnitude.
  auto upper_scores(const Candidates& candidates, double slack, double floor) const {
    return [=, one_sided = one_sided_](Index i, auto pack) {
      using V = decltype(pack);
      const V most =
          scan::magnitude(simd::load<V>(candidates.values + i), one_sided) + candidates.radius;
      return most > floor ? simd::load<V>(candidates.reach + i) * (most + slack) : V{};
    };
  }

  // The best candidate. Among part of the units it may give up, and return none.
  Choice choose(Candidates candidates, Refit& fit, double decisive) {
    const Refit::Status status = fit.status();
    if (candidates.radius > status.rounding) {
      const double sure = find_contenders(candidates, status, sweeper_.most_to_rescore());
      if (contenders_.empty()) return {};
      if (length(contenders_) == 1 && sure > std::max(decisive, 0.0)) {
        return {unit_at(candidates, contenders_[0]), sure, sure};
      }
      if (length(contenders_) <= sweeper_.most_to_rescore()) {
        candidates = rescore(candidates, fit.residual());
      } else if (candidates.units == nullptr) {
        auto exact = rows_.matrix(problem_.cols(), problem_.outputs());
        const double radius = sweeper_.sweep_exactly(fit.residual(), exact);
        candidates = everyone(exact, radius * fit.residual().norm());
        if (candidates.radius > status.rounding)
          candidates = rescore_lowest(candidates, status, fit.residual());
      } else {
        return {};
      }
    }
    candidates.radius = 0;
    const double to_tie = find_contenders(candidates, status, 0);
    if (contenders_.empty()) return {};
    const Index best = contenders_[0];
    return {unit_at(candidates, best), candidates.reach[best] * std::abs(candidates.values[best]),
            to_tie};
  }

 private:
  static Index unit_at(const Candidates& candidates, Index position) {
    return candidates.units != nullptr ? candidates.units[position] : position;
  }

  // Finds the positions that could be best or tied with it. Returns the best lower bound.
  double find_contenders(const Candidates& candidates, const Refit::Status& status, Index most) {
    const double sure =
        scan::largest(candidates.count, 0, [=, one_sided = one_sided_](Index i, auto pack) {
          using V = decltype(pack);
          const V least =
              scan::magnitude(simd::load<V>(candidates.values + i), one_sided) - candidates.radius;
          return least > status.floor
                     ? simd::load<V>(candidates.reach + i) * (least - status.rounding)
                     : V{};
        });
    scan::collect(candidates.count, std::max(sure, std::numeric_limits<double>::min()),
                  upper_scores(candidates, status.rounding, status.floor), contenders_, most);
    return sure;
  }

  // Centring after a product, as sparse matrices and operators need, blurs even a full sweep. Ties
  // go to the lowest unit, so the lowest contenders are scored exactly, beside the leader.
  Candidates rescore_lowest(Candidates candidates, const Refit::Status& status,
                            const MatrixXd& residual) {
    const double radius = std::exchange(candidates.radius, 0);
    find_contenders(candidates, status, 0);
    if (contenders_.empty()) return candidates;
    const Index leader = contenders_[0], most = sweeper_.most_to_rescore();
    candidates.radius = radius;
    find_contenders(candidates, status, most);
    contenders_.resize(std::min(length(contenders_), most));
    if (contenders_.back() < leader) contenders_.push_back(leader);
    return rescore(candidates, residual);
  }

  Candidates rescore(const Candidates& candidates, const MatrixXd& residual) {
    auto reach = contender_reach_.vector(length(contenders_));
    units_.clear();
    columns_.clear();
    for (const Index position : contenders_) {
      reach[length(units_)] = candidates.reach[position];
      units_.push_back(unit_at(candidates, position));
      grouping_.append_members(units_.back(), columns_);
    }
    auto exact = rows_.matrix(length(columns_), residual.cols());
    problem_.correlate(columns_, residual, exact);
    return {units_.data(), magnitudes(&units_, exact, few_), reach.data(), length(units_), 0};
  }

  Problem& problem_;
  Sweeper& sweeper_;
  Grouping grouping_;
  VectorXd reach_;
  bool one_sided_;
  Indices contenders_, units_, columns_;
  Scratch all_, few_, rows_, contender_reach_;
};

}  // namespace sparsepath
