// How many threads are worth starting.
#pragma once

#include <cmath>
#include <cstdlib>
#ifdef __linux__
#include <sched.h>
#endif

#include "sparsepath/runtime/cpu_quota.hpp"
#include "sparsepath/runtime/runtime.hpp"

namespace sparsepath {

SPARSEPATH_DEFINITION int usable_cores() {
#ifdef __linux__
  static const double quota = std::ceil(cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
  cpu_set_t allowed;
  double cores = std::min<double>(quota, sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                             ? CPU_COUNT(&allowed)
                                             : std::thread::hardware_concurrency());
#else
  double cores = std::thread::hardware_concurrency();
#endif
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long cap = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
  if (cap > 0) cores = std::min(cores, static_cast<double>(cap));
  return std::max(1, static_cast<int>(cores));
}

}  // namespace sparsepath
