#include "sparsepath/solvers/iss.hpp"
#include "sparsepath/solvers/lasso.hpp"
#include "sparsepath/solvers/lasso_point.hpp"
