// What a greedy solver asks of a loss: take in some columns, refit fully, show the new residual.
#pragma once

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

// A column that has fallen to zero stays in the fit, and may rise again. So one step can add
// several non-zeros. If that would pass `most_nonzeros`, the step ends where it has that many.
class NonNegativeRefit final : public Refit {
 public:
  NonNegativeRefit(Problem& problem, Index most_nonzeros)
      : problem_(problem), fit_(problem), most_nonzeros_(most_nonzeros) {}
  bool add(const Indices& columns) override {
    support_ = fit_->passive().columns();
    for (const Index column : columns) fit_->offer(column, 1);
    if (!fit_->solve()) {
      for (const Index column : columns) fit_->withdraw(column);
      return false;
    }
    taken_.insert(taken_.end(), columns.begin(), columns.end());
    if (fit_->passive().size() > most_nonzeros_) repeat_step_within_limit();
    zeros_ = length(taken_) - fit_->passive().size();
    return true;
  }
  const MatrixXd& residual() override { return fit_->passive().residual(); }
  Status status() override { return status_of(fit_->passive()); }
  void write(Point& point) override { fit_->passive().write(point); }
  Index zeros() const override { return zeros_; }

 private:
  void repeat_step_within_limit() {
    fit_.emplace(problem_);
    for (const Index column : support_) fit_->offer(column, 1);
    fit_->solve();
    for (const Index column : taken_) {
      if (std::count(support_.begin(), support_.end(), column) == 0) fit_->offer(column, 1);
    }
    fit_->solve(most_nonzeros_);
  }

  Problem& problem_;
  std::optional<SignConstrainedFit> fit_;
  Index most_nonzeros_, zeros_ = 0;
  Indices taken_, support_;  // the support is that before the last step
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
