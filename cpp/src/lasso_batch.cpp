#include "sparsepath/solvers/lasso_batch.hpp"

namespace sparsepath {

template Codes<float> lasso_batch(const Design&, const Signals&, const LassoOptions&, Runtime&,
                                  const Model&);
template Codes<double> lasso_batch(const Design&, const Signals&, const LassoOptions&, Runtime&,
                                   const Model&);

}  // namespace sparsepath
