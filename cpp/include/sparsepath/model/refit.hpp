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

class NonNegativeRefit final : public Refit {
 public:
  explicit NonNegativeRefit(Problem& problem) : fit_(problem) {}
  bool add(const Indices& columns) override {
    for (const Index column : columns) fit_.offer(column, 1);
    if (fit_.solve()) return true;
    for (const Index column : columns) fit_.withdraw(column);
    return false;
  }
  const MatrixXd& residual() override { return fit_.passive().residual(); }
  Status status() override { return status_of(fit_.passive()); }
  void write(Point& point) override { fit_.passive().write(point); }

 private:
  SignConstrainedFit fit_;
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
    return {std::sqrt(fit_.deviance()),  rounding, 2 * rounding, false, false,
            fit_.loss().falls_for_ever()};
  }
  void write(Point& point) override {
    fit_.write(fit_.columns(), fit_.coefs(), fit_.deviance(), point);
  }

 private:
  Problem& problem_;
  NewtonFit fit_;
};

inline std::unique_ptr<Refit> make_refit(Problem& problem) {
  if (!problem.squared()) return std::make_unique<SmoothRefit>(problem);
  if (problem.model().positive) return std::make_unique<NonNegativeRefit>(problem);
  return std::make_unique<SquaredRefit>(problem);
}

}  // namespace sparsepath
