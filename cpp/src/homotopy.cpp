#include "sparsepath/solvers/iss.hpp"
#include "sparsepath/solvers/lasso.hpp"
