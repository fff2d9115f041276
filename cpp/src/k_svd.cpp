#include "sparsepath/solvers/k_svd.hpp"
