#include "sparsepath/solvers/lb.hpp"
#include "sparsepath/solvers/linearized_iss.hpp"
