// What a greedy solver asks of a loss: take in some columns, refit fully, show the new residual.
#pragma once

#include <deque>

#include "sparsepath/model/newton_fit.hpp"
#include "sparsepath/model/sign_constrained.hpp"

namespace sparsepath {

class Refit {
 public:
  struct Status {
    double residual_norm;
    double rounding;  // correlations closer than this are tied
    double floor;     // a correlation below this is zero
    bool exact_fit = false, vanished = false, separable = false;
  };

  Refit() = default;
  Refit(const Refit&) = delete;
  Refit& operator=(const Refit&) = delete;
  virtual ~Refit() = default;

  // Returns false, and changes nothing, if the columns add no more than rounding.
  virtual bool add(const Indices& columns) = 0;
  virtual const MatrixXd& residual() = 0;
  virtual Status status() = 0;
  virtual void write(Point& point) = 0;
  // How many of the columns taken in are held at zero by a constraint.
  virtual Index zeros() const { return 0; }
  // The plain least-squares fit behind this one, if that is all it is. Only it can be rewound.
  virtual LeastSquares* plain() { return nullptr; }

 protected:
  static Status status_of(LeastSquares& fit) {
    const double norm = fit.residual_norm();
    return {norm, fit.tie_radius(), fit.floor(), fit.exact_fit(), fit.vanished()};
  }
};

class SquaredRefit final : public Refit {
 public:
  explicit SquaredRefit(Problem& problem) : fit_(problem), parts_(problem.original().parts()) {}
  bool add(const Indices& columns) override {
    const Index before = fit_.size();
    for (Index k = 0; k < length(columns); k += parts_) {
      // On the edge of dependence, rounding could admit one half of a complex column.
      if (fit_.append(columns[k]) && parts_ == 2 && !fit_.append(columns[k + 1])) {
        fit_.truncate(fit_.size() - 1);
      }
    }
    if (fit_.size() > before && fit_.idle_from(before)) fit_.truncate(before);
    return fit_.size() > before;
  }
  const MatrixXd& residual() override { return fit_.residual(); }
  Status status() override { return status_of(fit_); }
  void write(Point& point) override { fit_.write(point); }
  LeastSquares* plain() override { return &fit_; }

 private:
  LeastSquares fit_;
  Index parts_;
};

// Non-negative least squares for each column of y. A column of X that has fallen to zero stays in
// the fit, and may rise again, so one step can add several non-zeros.
class NonNegativeRefit final : public Refit {
 public:
  NonNegativeRefit(Problem& problem, Index most_nonzeros)
      : problem_(problem), most_nonzeros_(most_nonzeros), place_(problem.cols(), -1) {
    fit_afresh({});
  }
  bool add(const Indices& columns) override {
    allowed_ = support_;
    if (!extend(columns)) {
      for (SignConstrainedFit& fit : fits_) {
        for (const Index column : columns) fit.withdraw(column);
      }
      return false;
    }
    taken_.insert(taken_.end(), columns.begin(), columns.end());
    if (length(support_) > most_nonzeros_) repeat_step_within_limit(columns);
    return true;
  }
  const MatrixXd& residual() override { return residual_; }
  Status status() override {
    Status all{residual_.norm(), 0, 0, true, true};
    for (SignConstrainedFit& fit : fits_) {
      const Status one = status_of(fit.passive());
      all.rounding = std::max(all.rounding, one.rounding);
      all.floor = std::max(all.floor, one.floor);
      all.exact_fit = all.exact_fit && one.exact_fit;
      all.vanished = all.vanished && one.vanished;
    }
    return all;
  }
  void write(Point& point) override {
    auto coefs = scratch_.matrix(length(support_), length(fits_)).setZero();
    for (Index v = 0; v < coefs.cols(); ++v) {
      LeastSquares& fit = fits_[v].passive();
      const auto own = fit.coefs();
      for (Index k = 0; k < fit.size(); ++k) coefs(place_[fit.columns()[k]], v) = own(k, 0);
    }
    problem_.write(support_, coefs, residual_.norm(), point);
  }
  Index zeros() const override { return length(taken_) - length(support_); }

 private:
  // Returns whether any fit changed.
  bool extend(const Indices& columns) {
    for (const Index column : support_) place_[column] = -1;
    support_.clear();
    residual_.resize(problem_.rows(), length(fits_));
    bool changed = false;
    for (Index v = 0; v < length(fits_); ++v) {
      for (const Index column : columns) fits_[v].offer(column, 1);
      changed = fits_[v].solve() || changed;
      residual_.col(v) = fits_[v].passive().residual();
      for (const Index column : fits_[v].passive().columns()) {
        if (place_[column] >= 0) continue;
        place_[column] = length(support_);
        support_.push_back(column);
      }
    }
    return changed;
  }
  void fit_afresh(const Indices& columns) {
    fits_.clear();
    for (Index v = 0; v < problem_.outputs(); ++v) fits_.emplace_back(problem_, v);
    extend(columns);
  }

  // Lets the zeroed columns back one at a time, the strongest first, up to the limit. The residual
  // falls each time, so that ends; the cap is against cycles of rounding.
  void repeat_step_within_limit(const Indices& newest) {
    allowed_.insert(allowed_.end(), newest.begin(), newest.end());
    for (Index rounds = length(taken_); rounds > 0; --rounds) {
      fit_afresh(allowed_);
      if (length(support_) == most_nonzeros_) return;
      auto pulls = scratch_.matrix(length(taken_), length(fits_));
      problem_.correlate(taken_, residual_, pulls);
      for (Index k = 0; k < pulls.rows(); ++k) pulls.row(k) *= place_[taken_[k]] < 0 ? 1 : 0;
      Index strongest = 0;
      if (pulls.cwiseMax(0).rowwise().squaredNorm().maxCoeff(&strongest) == 0) break;
      allowed_ = support_;
      allowed_.push_back(taken_[strongest]);
    }
  }

  Problem& problem_;
  Index most_nonzeros_;
  std::deque<SignConstrainedFit> fits_;
  Indices taken_, allowed_;
  Indices support_, place_;  // the columns that are non-zero in some fit, and their positions
  MatrixXd residual_;
  Scratch scratch_;
};

class SmoothRefit final : public Refit {
 public:
  explicit SmoothRefit(Problem& problem) : problem_(problem), fit_(problem) {}
  bool add(const Indices& columns) override {
    bool any = false;
    for (const Index column : columns) any = fit_.append(column) || any;
    if (any) fit_.refit();
    return any;
  }
  const MatrixXd& residual() override { return fit_.loss().residual(); }
  Status status() override {
    const double rounding = 16 * problem_.rounding() * problem_.scale().norm;
    return {std::sqrt(fit_.deviance()), rounding, 2 * rounding, false, false,
            fit_.falls_for_ever()};
  }
  void write(Point& point) override {
    fit_.write(fit_.columns(), fit_.coefs(), fit_.deviance(), point);
  }

 private:
  Problem& problem_;
  NewtonFit fit_;
};

inline std::unique_ptr<Refit> make_refit(Problem& problem, Index most_nonzeros = kNever) {
  if (!problem.squared()) return std::make_unique<SmoothRefit>(problem);
  if (problem.model().positive) return std::make_unique<NonNegativeRefit>(problem, most_nonzeros);
  return std::make_unique<SquaredRefit>(problem);
}

}  // namespace sparsepath
