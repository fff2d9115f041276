// One solve's data in standard form: unit columns U with score scales, and y of norm near 1, with
// the intercept and the included columns projected out of both. Solvers work with coefficients b of
// U and come back here to turn them into the caller's units.
//
// The caller's time t is time_unit() times shorter than the time in which the dual of column j is
// score_scale_j u_j'w, with w' = r.
#pragma once

#include "sparsepath/design/column_store.hpp"
#include "sparsepath/design/compression.hpp"
#include "sparsepath/design/product_store.hpp"
#include "sparsepath/loss/table.hpp"
#include "sparsepath/model/penalties.hpp"
#include "sparsepath/model/projection.hpp"
#include "sparsepath/model/results.hpp"
#include "sparsepath/model/stop_rule.hpp"
#include "sparsepath/plan/plan.hpp"

namespace sparsepath {

class Problem {
 public:
  // The design, the model and the runtime must outlive the problem.
  Problem(const Design& design, const ConstBlock& y, const Model& model, Runtime& runtime)
      : original_(design),
        model_(model),
        runtime_(runtime),
        original_store_(make_column_store(design, runtime)),
        score_scales_(design.score_scales()),
        factors_(column_factors(model, design.cols(), design.parts())),
        projection_(design, squared() ? length(model.include) * design.parts() : 0),
        rounding_(tolerance::of_sum(design.rows())) {
    require(y.rows() == design.rows() && y.cols() > 0, "y needs one row for each row of X");
    require(!model.positive || (squared() && design.parts() == 1),
            "positive needs real data and squared loss");
    require(model.ridge >= 0 && model.ridge < kInfinity, "ridge must be finite and at least 0");
    require(!model.huber_delta || model.loss == Loss::kHuber, "huber_delta needs Huber loss");
    if (factors_.size() > 0) score_scales_.array() /= factors_.array();
    for (const Index column : expand(model.exclude)) score_scales_[column] = 0;
    for (const Index column : expand(model.include)) {
      if (score_scales_[column] > 0) included_.push_back(column);
      score_scales_[column] = 0;
    }
    if (squared()) {
      standardise_response(y);
    } else {
      read_response(y);
    }
  }
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  // The design that solvers sweep, which after compress() is not the caller's.
  const Design& design() const { return compression_ ? compression_->design() : original_; }
  const Design& original() const { return original_; }
  const Model& model() const { return model_; }
  Runtime& runtime() const { return runtime_; }
  bool squared() const { return model_.loss == Loss::kSquared; }
  Index rows() const { return design().rows(); }
  Index cols() const { return score_scales_.size(); }
  Index outputs() const { return outputs_; }
  const MatrixXd& y() const { return y_; }  // zero, unless the loss is squared
  // For a loss other than squared: y as it has read it, and an evaluator.
  const Response& response() const { return response_; }
  std::unique_ptr<SmoothLoss> make_loss() const {
    return kind_of(model_.loss).make(original_, response_);
  }
  const ResponseScale& scale() const { return scale_; }
  // The design's score scales over the penalty factors, and 0 for a column that may not enter.
  const VectorXd& score_scales() const { return score_scales_; }
  double penalty_factor(Index column) const { return factors_.size() > 0 ? factors_[column] : 1; }
  // See penalties.hpp. An included column has none.
  double ridge_weight(Index column) const {
    return model_.ridge > 0 && score_scales_[column] > 0
               ? sparsepath::ridge_weight(original_, model_.ridge, column)
               : 0;
  }
  const Indices& included() const { return included_; }
  const Projection& projection() const { return projection_; }
  // The error of a correlation, relative to the sizes that went into the residual.
  double rounding() const { return rounding_; }
  double amplification() const { return compression_ ? compression_->amplification() : 1; }
  // Whether a column at this distance from the others' span is new; see tolerances.hpp.
  bool independent(Index column, double distance, double expansion) const {
    tolerance::Independence test = original_.independence();
    test.arithmetic *= amplification();
    return test.holds(distance, original_.magnification(column), expansion);
  }
  // The largest residual that the data's rounding could explain. Compression is refused to a y that
  // has such rounding, so after it there is none.
  double data_noise(Index terms, double coef_norm) const {
    return compression_ ? 0 : scale_.noise(model_.response_epsilon, terms, coef_norm);
  }
  double spare_share(Index fitted) const {
    return original_.spare_share(fitted + projection_.size());
  }

  double time_unit() const {
    return original_.largest_scaled_norm() / original_.samples() * scale_.unit;
  }
  StopRule stop_rule(const Limits& limits) const {
    require(!limits.noise_std || (squared() && outputs() == 1 && model_.groups.empty()),
            "noise_std needs one signal, squared loss and no groups");
    const StopRule stop(limits, scale_.unit, cols() / original_.parts());
    stop.require_room_for(model_.include);
    return stop;
  }

  void read(Index column, Eigen::Ref<VectorXd> out) {
    store().read(column, out);
    project(out);
    if (!included_.empty()) project(out);  // little of the column may have been left
  }
  // Vectors that come from here are projected already, so the columns need not be.
  void correlate(const Indices& columns, const ConstBlock& vectors, Block out) {
    store().correlate(columns, vectors, out);
  }
  void combine(const Indices& columns, const ConstBlock& coefs, Block out) {
    store().combine(columns, coefs, out);
    project(out);
  }
  void project(Block vectors) const {
    if (!compression_) projection_.apply(vectors);
  }

  bool compressible() const { return squared() && outputs() == 1 && !compression_; }
  // Switches to the square equivalent, if that is accurate. Call it before a solver starts.
  void compress() {
    const auto project = [&](Block block) { projection_.apply(block); };
    compression_ = Compression::attempt(original_, score_scales_, project, y_.col(0),
                                        data_noise(cols(), scale_.norm), runtime_);
    if (!compression_) return;
    runtime_.work.routes.add(Route::kCompression);
    y_ = compression_->response();
    compressed_store_ = make_column_store(compression_->design(), runtime_);
  }

  // From now on no column is held, and the products are the matrix's own, with their rounding.
  void use_whole_products() {
    original_store_ = std::make_unique<ProductStore>(original_, runtime_);
    rounding_ = original_.correlation_radius();
    runtime_.work.routes.add(Route::kMatrixFree);
  }

  // The model with these coefficients of U. Columns whose coefficients are all zero are left out.
  // `constant` adds to the intercept, for losses whose solvers fit it themselves.
  void write(const Indices& columns, const ConstBlock& coefs, double residual_norm, Point& point,
             const double* constant = nullptr) {
    point.support.clear();
    point.coef.clear();
    if (point.support.capacity() == 0)
      point.support.reserve(columns.size()), point.coef.reserve(coefs.size());
    point.intercept.assign(y_means_.begin(), y_means_.end());
    point.residual_norm = residual_norm * scale_.unit;
    for (Index v = 0; constant != nullptr && v < outputs(); ++v) point.intercept[v] += constant[v];
    if (!projection_.columns().empty()) {
      auto fitted = fitted_.matrix(original_.rows(), outputs());
      auto own = included_coefs_.matrix(length(projection_.columns()), outputs());
      original_store_->combine(columns, coefs, fitted);
      own = included_coordinates_ - projection_.basis().transpose().lazyProduct(fitted);
      projection_.solve(own);
      append(projection_.columns(), own, point);
    }
    append(columns, coefs, point);
  }

  // The change in the included columns' coefficients of U for a unit change in each of `columns`.
  MatrixXd effect_on_included(const Indices& columns) {
    MatrixXd overlaps(length(columns), length(projection_.columns()));
    original_store_->correlate(columns, projection_.basis(), overlaps);
    MatrixXd effect = -overlaps.transpose();
    projection_.solve(effect);
    return effect;
  }
  // The caller's coefficient for a unit coefficient of u_j.
  double coefficient_unit(Index column) const {
    return scale_.unit * original_.inverse_norms()[column];
  }

 private:
  ColumnStore& store() { return compression_ ? *compressed_store_ : *original_store_; }

  Indices expand(const Indices& features) const {
    Indices columns;
    const Index parts = original_.parts();
    for (const Index feature : features) {
      require(0 <= feature && feature < cols() / parts, "include and exclude must name columns");
      for (Index part = 0; part < parts; ++part) columns.push_back(feature * parts + part);
    }
    return columns;
  }

  void standardise_response(const ConstBlock& y) {
    y_ = y;
    if (model_.offset.size() > 0) y_ -= offset_of(model_, y.rows(), y.cols());
    outputs_ = y.cols();
    y_means_.resize(outputs() * original_.parts());
    scale_ = standardise(original_, {y_.data(), rows(), outputs()}, y_means_.data());
    // The offset's rounding stays in the difference.
    scale_.raw_norm += model_.offset.size() > 0 ? model_.offset.stableNorm() / scale_.unit : 0;
    if (included_.empty()) return;
    for (const Index column : included_) {
      runtime_.poll();
      projection_.include(original_, column);
    }
    included_coordinates_ = projection_.basis().transpose().lazyProduct(y_);
    project(y_);
    project(y_);
  }

  void read_response(const ConstBlock& y) {
    require(original_.parts() == 1, "this loss needs a real X");
    if (!y.allFinite()) throw NonFiniteInput("y");
    response_ = kind_of(model_.loss).read(original_, y, model_, runtime_);
    outputs_ = response_.outputs;
    y_.setZero(y.rows(), outputs_);  // least squares still tells dependent columns
    scale_ = response_.scale;
    y_means_.assign(outputs_, response_.level);
  }

  void append(const Indices& columns, const ConstBlock& coefs, Point& point) const {
    const Index parts = original_.parts(), m = outputs();
    double probe = 0, largest = 0;  // the probe turns to NaN on overflow
    const Index before = length(point.support);
    for (Index k = 0; k < length(columns); ++k) {
      if (coefs(k, 0) == 0 && coefs.row(k).isZero(0)) continue;
      point.support.push_back(columns[k]);
      for (Index v = 0; v < m; ++v) {
        const double value = coefs(k, v) * coefficient_unit(columns[k]);
        point.coef.push_back(value);
        probe += value * 0;
        largest = std::max(largest, std::abs(value));
        for (Index part = 0; original_.centred() && part < parts; ++part) {
          point.intercept[v * parts + part] -= value * original_.mean(columns[k], part);
        }
      }
    }
    require(probe == 0, "the coefficients overflow: rescale X or y");
    require(largest > 0 || length(point.support) == before,
            "the coefficients underflow: rescale X or y");
  }

  const Design& original_;
  const Model& model_;
  Runtime& runtime_;
  std::unique_ptr<ColumnStore> original_store_;
  VectorXd score_scales_, factors_;
  Projection projection_;
  double rounding_;
  Indices included_;
  Index outputs_ = 1;
  MatrixXd y_, included_coordinates_;
  Response response_;
  std::vector<double> y_means_;
  ResponseScale scale_;
  std::unique_ptr<Compression> compression_;
  std::unique_ptr<ColumnStore> compressed_store_;
  Scratch fitted_, included_coefs_;
};

// Runs solve(limits), a solver that takes about one step for each column it uses, compressing a
// tall problem first if enough steps will follow to repay that. Where their number depends on the
// data, a trial run with a budget finds out.
template <class Solve>
auto solve_compressed_if_long(Problem& problem, const Limits& limits, const Solve& solve) {
  const Index break_even = Plan(problem.original(), problem.runtime()).steps_to_repay_compression();
  if (problem.compressible() && limits.most_steps() > break_even) {
    if (limits.max_residual_norm || limits.noise_std || limits.t_max) {
      Limits trial = limits;
      trial.max_steps = break_even;
      auto result = solve(trial);
      if (result.stop_reason != StopReason::kMaxSteps) return result;
    }
    problem.compress();
  }
  return solve(limits);
}

}  // namespace sparsepath
