// How a call went about its work: the routes that it took, and how often it read X.
#pragma once

#include <array>
#include <string_view>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

// Ways to the same answer. plan/plan.hpp chooses among them.
enum class Route : std::uint8_t {
  kCompression,  // a tall X is replaced by a square one
  kSketch,       // sweeps read X in 16 bits
  kScreening,    // a path follows only the columns that could enter soon
  kLookAhead,    // OMP guesses several steps, and checks them in one sweep
  kGramColumns,  // OMP on one Gram column for each step
  kWholeGram,    // OMP on the whole Gram matrix
  kIteration,    // lasso iterates to a duality gap, instead of following the path
  kBatchGram,    // many signals share the Gram matrix
  kMasked,       // masked signals share the products that give their Gram columns
  kLockstep,     // many signals share each sweep
  kAlone,        // some signal of a batch was solved on its own
  kMatrixFree,   // the Bregman iteration takes two whole products, and holds no column
};

class Routes {
 public:
  Routes() = default;
  // From names joined by "+", as name() gives them.
  explicit Routes(std::string_view names) {
    const std::string padded = "+" + std::string(names) + "+";
    for (std::size_t k = 0; k < kNames.size(); ++k) {
      if (padded.find("+" + std::string(kNames[k]) + "+") != std::string::npos) bits_ |= 1U << k;
    }
    require(name() == names, "routes must be known, and in the order that results name them");
  }

  bool has(Route route) const { return (bits_ & bit(route)) != 0; }
  void add(Route route) { bits_ |= bit(route); }
  void add(Routes others) { bits_ |= others.bits_; }

  std::string name() const {
    std::string text;
    for (std::size_t k = 0; k < kNames.size(); ++k) {
      if (has(static_cast<Route>(k))) text.append(text.empty() ? "" : "+").append(kNames[k]);
    }
    return text.empty() ? "direct" : text;
  }

 private:
  static constexpr std::array<std::string_view, 12> kNames{
      "compression", "sketch",     "screening", "look_ahead", "gram_columns", "whole_gram",
      "iteration",   "batch_gram", "masked",    "lockstep",   "alone",        "matrix_free"};

  static unsigned bit(Route route) { return 1U << static_cast<unsigned>(route); }

  unsigned bits_ = 0;
};

struct Work {
  double passes = 0;         // whole reads of X
  double sketch_passes = 0;  // and of its 16-bit sketch
  Routes routes;

  void add(const Work& other) {
    passes += other.passes;
    sketch_passes += other.sketch_passes;
    routes.add(other.routes);
  }
};

}  // namespace sparsepath
