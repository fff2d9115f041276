#include "sparsepath/selection/subsets.hpp"
