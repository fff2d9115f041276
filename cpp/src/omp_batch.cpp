#include "sparsepath/solvers/omp_batch.hpp"

#include "sparsepath/solvers/omp_gram.hpp"

namespace sparsepath {

template Codes<float> omp_batch(const Design&, const Signals&, const BatchLimits&, Runtime&,
                                const Model&, Rule);
template Codes<double> omp_batch(const Design&, const Signals&, const BatchLimits&, Runtime&,
                                 const Model&, Rule);

}  // namespace sparsepath
