#include <sparsepath/sparsepath.hpp>
