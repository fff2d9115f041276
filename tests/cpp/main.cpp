// The test runner, and a count of heap allocations, which the linker routes through here.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <atomic>
#include <cstddef>

std::atomic<long> allocations{0};

#define COUNT_CALLS(name, parameters, arguments) \
  extern "C" void* __real_##name parameters;     \
  extern "C" void* __wrap_##name parameters {    \
    ++allocations;                               \
    return __real_##name arguments;              \
  }

COUNT_CALLS(malloc, (std::size_t bytes), (bytes))
COUNT_CALLS(calloc, (std::size_t count, std::size_t bytes), (count, bytes))
COUNT_CALLS(realloc, (void* old, std::size_t bytes), (old, bytes))
COUNT_CALLS(_Znwm, (std::size_t bytes), (bytes))
COUNT_CALLS(_Znam, (std::size_t bytes), (bytes))
