// The solvers as one would first write them in Eigen: a full product with X at every step, and a
// fresh factorisation for every refit. They assume columns of norm sqrt(n), and no ties. Each
// returns its last coefficients.
#pragma once

#include <Eigen/Cholesky>
#include <algorithm>
#include <limits>
#include <vector>

namespace textbook {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Columns = std::vector<Index>;

// The active columns, and the solution of their normal equations for some right-hand side.
struct ActiveSet {
  const MatrixXd& X;
  Columns columns;

  MatrixXd block() const { return X(Eigen::all, columns); }
  bool holds(Index j) const { return std::count(columns.begin(), columns.end(), j) > 0; }
  void drop(Index j) { columns.erase(std::find(columns.begin(), columns.end(), j)); }
  VectorXd solve(const VectorXd& targets) const {
    const MatrixXd A = block(), gram = A.transpose() * A;
    const VectorXd own = gram.llt().solve(VectorXd(targets(columns)));
    VectorXd coef = VectorXd::Zero(X.cols());
    coef(columns) = own;
    return coef;
  }
  VectorXd fitted(const VectorXd& coef) const { return block() * VectorXd(coef(columns)); }
};

// The smallest non-negative wait offered, and whose it is.
struct Earliest {
  double wait = std::numeric_limits<double>::infinity();
  Index column = -1;
  void offer(double time, Index j) {
    if (time > 0 && time < wait) wait = time, column = j;
  }
};

inline VectorXd omp(const MatrixXd& X, const VectorXd& y, Index steps) {
  ActiveSet active{X, {}};
  const VectorXd targets = X.transpose() * y;
  VectorXd coef, correlations = targets;
  for (Index k = 0; k < steps; ++k) {
    if (k > 0) correlations.noalias() = X.transpose() * (y - active.fitted(coef));
    correlations.cwiseAbs().maxCoeff(&active.columns.emplace_back());
    coef = active.solve(targets);
  }
  return coef;
}

inline VectorXd iss(const MatrixXd& X, const VectorXd& y, Index knots) {
  ActiveSet active{X, {}};
  const VectorXd targets = X.transpose() * y;
  VectorXd coef = VectorXd::Zero(X.cols()), dual = coef, rate = targets;
  for (Index knot = 0; knot < knots; ++knot) {
    Earliest arrival;
    for (Index j = 0; j < X.cols(); ++j) {
      if (coef[j] == 0) arrival.offer((std::copysign(1.0, rate[j]) - dual[j]) / rate[j], j);
    }
    dual += arrival.wait * rate;
    dual[arrival.column] = std::copysign(1.0, rate[arrival.column]);
    Columns boundary = active.columns;
    boundary.push_back(arrival.column);
    // Lawson and Hanson's method, on the columns whose dual is at its bound.
    for (auto next = boundary.end() - 1; next != boundary.end();) {
      active.columns.push_back(*next);
      for (Earliest zero; zero.wait != 1;) {
        const VectorXd goal = active.solve(targets);
        zero = {1, -1};
        for (const Index j : active.columns) zero.offer(coef[j] / (coef[j] - goal[j]), j);
        coef += zero.wait * (goal - coef);
        if (zero.column >= 0) coef[zero.column] = 0, active.drop(zero.column);
      }
      const VectorXd residual = y - active.fitted(coef);
      next = std::find_if(boundary.begin(), boundary.end(), [&](Index j) {
        return coef[j] == 0 && dual[j] * X.col(j).dot(residual) > 0;
      });
    }
    rate.noalias() = X.transpose() * (y - active.fitted(coef));
    for (const Index j : boundary) dual[j] = std::copysign(1.0, dual[j]);
  }
  return coef;
}

// Least angle regression with drops. The first knot is where the first column enters.
inline VectorXd lasso(const MatrixXd& X, const VectorXd& y, Index knots) {
  ActiveSet active{X, {0}};
  VectorXd coef = VectorXd::Zero(X.cols()), correlations = X.transpose() * y;
  double level = correlations.cwiseAbs().maxCoeff(&active.columns[0]);
  for (Index knot = 1; knot < knots; ++knot) {
    const VectorXd direction = active.solve(correlations.cwiseSign());
    const VectorXd fall = X.transpose() * active.fitted(direction);
    Earliest event;
    for (Index j = 0; j < X.cols(); ++j) {
      event.offer(-coef[j] / direction[j], j);
      for (const double sign : {1.0, -1.0}) {
        const double gap = level - sign * correlations[j];
        if (gap > 1e-9 * level) event.offer(gap / (1 - sign * fall[j]), j);
      }
    }
    coef += event.wait * direction;
    correlations -= event.wait * fall;
    level -= event.wait;
    if (active.holds(event.column)) {
      coef[event.column] = 0;
      active.drop(event.column);
    } else {
      active.columns.push_back(event.column);
    }
  }
  return coef;
}

inline VectorXd bregman(const MatrixXd& X, const VectorXd& y, double kappa, double step,
                        Index iterations) {
  VectorXd z = VectorXd::Zero(X.cols()), coef = z;
  for (Index k = 0; k < iterations; ++k) {
    z.noalias() += X.transpose() * (step / static_cast<double>(X.rows()) * (y - X * coef));
    coef = kappa * (z - z.cwiseMax(-1).cwiseMin(1));
  }
  return coef;
}

}  // namespace textbook
