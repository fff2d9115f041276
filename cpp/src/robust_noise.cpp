#include "sparsepath/solvers/robust_noise.hpp"
