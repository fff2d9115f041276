#include "sparsepath/design/column_stores.hpp"
#include "sparsepath/design/complex_matrix.hpp"
#include "sparsepath/design/design_definitions.hpp"
#include "sparsepath/runtime/cores.hpp"

namespace sparsepath {

template class DenseMatrix<float>;
template class DenseMatrix<double>;
template class ComplexMatrix<float>;
template class ComplexMatrix<double>;

}  // namespace sparsepath
