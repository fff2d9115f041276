#include "sparsepath/solvers/omp.hpp"
