// Everything: wrap X in a Matrix, prepare a Design, and call a solver.
#pragma once

#include "sparsepath/design/complex_matrix.hpp"
#include "sparsepath/design/converted_matrix.hpp"
#include "sparsepath/design/dense_matrix.hpp"
#include "sparsepath/design/sparse_matrix.hpp"
#include "sparsepath/selection.hpp"
#include "sparsepath/solvers.hpp"

#ifndef SPARSEPATH_COMPILED
#include "sparsepath/design/column_stores.hpp"
#include "sparsepath/design/design_definitions.hpp"
#include "sparsepath/runtime/cores.hpp"
#include "sparsepath/selection/subsets.hpp"
#include "sparsepath/solvers/iss.hpp"
#include "sparsepath/solvers/k_svd.hpp"
#include "sparsepath/solvers/lasso.hpp"
#include "sparsepath/solvers/lasso_batch.hpp"
#include "sparsepath/solvers/lasso_point.hpp"
#include "sparsepath/solvers/lb.hpp"
#include "sparsepath/solvers/linearized_iss.hpp"
#include "sparsepath/solvers/omp.hpp"
#include "sparsepath/solvers/omp_batch.hpp"
#include "sparsepath/solvers/omp_gram.hpp"
#include "sparsepath/solvers/robust_noise.hpp"
#endif
