// Squared loss: g = c - G x on the Gram block between the watched and the ever active columns,
// which makes an iteration free of n. Each ever active row has a slot, its column of that block.
#pragma once

#include "sparsepath/linalg/kernels.hpp"
#include "sparsepath/solvers/bregman/dynamics.hpp"

namespace sparsepath {

class GramDynamics final : public Dynamics {
 public:
  static constexpr Index kMostEverActive = 16384;
  using Dynamics::Dynamics;

  const double* gram_column(Index row) const { return &gram_(0, slots_[row]); }

  void rewatch(const Indices& stayed) override {
    const Index kept = length(stayed), rows = state_.rows();
    grow(gram_, round_up(rows, 8), length(slot_rows_));
    if (gram_.rows() % 8 != 0) gram_.conservativeResize(round_up(gram_.rows(), 8), Eigen::NoChange);
    for (Index slot = 0; slot < length(slot_rows_); ++slot) {
      for (Index row = 0; row < kept; ++row) gram_(row, slot) = gram_(stayed[row], slot);
    }
    for (Index row = 0; row < kept; ++row) {
      slots_[row] = slots_[stayed[row]];
      targets_[row] = targets_[stayed[row]];
      if (slots_[row] >= 0) slot_rows_[slots_[row]] = row;
    }
    slots_.resize(kept);
    slots_.resize(rows, -1);
    targets_.resize(rows);
    chosen_.assign(state_.columns.begin() + kept, state_.columns.end());
    problem_.correlate(chosen_, problem_.y(),
                       Eigen::Map<VectorXd>(targets_.data() + kept, rows - kept));
    for (Index row = kept; row < rows; ++row) targets_[row] *= state_.score_scales(row);
    if (rows > kept) fill_gram(kept, 0);
    renew(0, true);
    anchor_x_ = state_.x;
    anchor_g_ = state_.g;
  }

  // The slots that admit_active() would leave.
  Index ever_active() const {
    const auto is_new = [&](Index row) { return slots_[row] < 0; };
    return length(slot_rows_) + std::count_if(state_.active.begin(), state_.active.end(), is_new);
  }

  // Gives each row of every block that has an active row its column of the Gram block.
  void admit_active() {
    const Index known = length(slot_rows_);
    const Indices& starts = state_.block_starts;
    for (const Index row : state_.active) {
      if (slots_[row] >= 0) continue;
      const auto next = std::upper_bound(starts.begin(), starts.end(), row);
      for (Index k = starts.empty() ? row : next[-1]; k < (starts.empty() ? row + 1 : *next); ++k) {
        slots_[k] = length(slot_rows_);
        slot_rows_.push_back(k);
      }
    }
    require(length(slot_rows_) <= kMostEverActive,
            "more than 16384 columns have been active: use lb_path, raise kappa, or stop earlier");
    grow(gram_, gram_.rows(), length(slot_rows_));
    fill_gram(0, known);
  }

  void renew(double /*step*/, bool support_changed) override {
    if (support_changed) admit_active();
    const Indices& active = state_.active;
    auto weights = weights_.vector(length(active));
    lines_.resize(active.size());
    for (Index k = 0; k < weights.size(); ++k) {
      weights[k] = -state_.x(active[k], 0);
      lines_[k] = gram_column(active[k]);
    }
    state_.g = targets();
    combinations([&](Index l) { return PlainLine<double>{lines_[l]}; }, weights.size(),
                 state_.rows(), reading(weights), 1, writing(state_.g), Write::kAdd);
  }

  // |r|^2 falls by (x - x_before)'(g + g_before), with no cancellation against |y|^2.
  bool loss_rose() override {
    const double fall =
        (state_.x - state_.previous_x).col(0).dot((state_.g + state_.previous_g).col(0));
    return !(fall >= -tolerance::kConverged * std::pow(problem_.scale().norm, 2));
  }

  void duals(double time, MatrixXd& out) override {
    const auto integral = unit_coefs(slot_rows_, state_.integral);
    problem_.combine(chosen_, integral, out.col(0));
    out.col(0) = time * problem_.y() - out.col(0);
    residual(out.col(1));
  }

  double distance_from_anchor() override {
    const double squared = (state_.x - anchor_x_).col(0).dot((anchor_g_ - state_.g).col(0));
    return std::sqrt(std::max(0.0, squared));
  }

  double residual_norm(double of_interest) override {
    const double total = problem_.y().squaredNorm();
    const double squared = total - state_.x.col(0).dot(targets() + state_.g.col(0));
    const double terms = std::max(total, std::pow(coef_norm(), 2));
    const double clearly_above = of_interest * of_interest + tolerance::kFlatSquares * terms;
    if (squared > std::min(tolerance::kCancelledSquares * terms, clearly_above)) {
      return std::sqrt(squared);
    }
    auto values = vectors_.vector(problem_.rows());
    residual(values);
    return values.norm();
  }

  double coef_norm() const override {
    double squares = 0;
    for (const Index row : state_.active) {
      squares += std::abs(gram_column(row)[row]) * std::pow(state_.x(row, 0), 2);
    }
    return std::sqrt(squares);
  }

  void apply_hessian(const ConstBlock& in, Block out) override {
    auto product = vectors_.vector(state_.rows());
    combinations([&](Index l) { return PlainLine<double>{gram_column(state_.active[l])}; },
                 in.rows(), state_.rows(), reading(in), 1, writing(product));
    for (Index k = 0; k < in.rows(); ++k) out(k, 0) = product[state_.active[k]];
  }

  void write(Point& point, std::optional<double> mean_over) override {
    const double norm = mean_over ? 0 : residual_norm(kInfinity);
    const auto coefs = model_coefs(mean_over);
    problem_.write(chosen_, coefs, norm, point);
  }

  // Stores x as the state of this recorded point.
  void record_state(Index point, BregmanReplay& replay) const {
    replay.states.truncate(point);
    for (const Index row : state_.active) {
      replay.states.rows.push_back(static_cast<std::int32_t>(slots_[row]));
      replay.states.values.push_back(state_.x(row, 0));
    }
    replay.states.close_column();
  }

  void complete_replay(BregmanReplay& replay) {
    const Design& design = problem_.original();
    const VectorXd score_scales = state_.score_scales.col(0)(slot_rows_);
    replay.coefficient_units = score_scales;
    replay.bounds = state_.bounds.col(0)(slot_rows_);
    for (const Index row : slot_rows_) {
      replay.coefficient_units[slots_[row]] *= problem_.coefficient_unit(state_.columns[row]);
      replay.columns.push_back(state_.columns[row]);
    }
    replay.gram = gram_(slot_rows_, Eigen::seqN(0, length(slot_rows_)));
    replay.targets = targets()(slot_rows_);
    replay.included = problem_.projection().columns();
    const Index included = length(replay.included);
    replay.side_effects.resize(included + 1, length(slot_rows_));
    auto intercept = replay.side_effects.row(included);
    intercept = -replay.coefficient_units.cwiseProduct(design.moments().mean(replay.columns));
    if (included > 0) {
      replay.side_effects.topRows(included) =
          problem_.effect_on_included(replay.columns) * score_scales.asDiagonal();
    }
    for (Index k = 0; k < included; ++k) {
      replay.side_effects.row(k) *= problem_.coefficient_unit(replay.included[k]);
      intercept -= design.mean(replay.included[k]) * replay.side_effects.row(k);
    }
    replay.kappa = state_.kappa;
    replay.time_unit = problem_.time_unit();
    replay.response_unit = problem_.scale().unit;
  }

 private:
  Eigen::Map<const VectorXd> targets() const { return {targets_.data(), length(targets_)}; }

  void residual(Block out) {
    const auto coefs = unit_coefs(state_.active, state_.x);
    problem_.combine(chosen_, coefs, out);
    out = problem_.y() - out;
  }

  // The Gram entries from this row and this slot on.
  void fill_gram(Index first_row, Index first_slot) {
    if (first_slot == length(slot_rows_)) return;
    make_room(chosen_, state_.columns.size());
    chosen_.assign(state_.columns.begin() + first_row, state_.columns.end());
    const Index width = std::clamp<Index>((Index{1} << 16) / problem_.rows(), 1, 16);
    for (Index slot = first_slot; slot < length(slot_rows_); slot += width) {
      problem_.runtime().poll();
      auto vectors = vectors_.matrix(problem_.rows(), std::min(width, length(slot_rows_) - slot));
      for (Index k = 0; k < vectors.cols(); ++k) {
        const Index row = slot_rows_[slot + k];
        problem_.read(state_.columns[row], vectors.col(k));
        vectors.col(k) *= state_.score_scales(row);
      }
      auto block = gram_.block(first_row, slot, length(chosen_), vectors.cols());
      problem_.correlate(chosen_, vectors, block);
      block.array().colwise() *= state_.score_scales.col(0).tail(block.rows()).array();
    }
  }

  MatrixXd gram_;                // watched rows by slots
  std::vector<double> targets_;  // c
  Indices slots_, slot_rows_;
  ReusedMatrix anchor_x_, anchor_g_;
  std::vector<const double*> lines_;
  Scratch weights_, vectors_;
};

}  // namespace sparsepath
