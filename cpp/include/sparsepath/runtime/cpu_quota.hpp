// A container's share of the processors, from Linux's control groups.
#pragma once

#include <fstream>

#include "sparsepath/runtime/memory.hpp"

namespace sparsepath {

// The tightest quota, in cores, of the groups listed in the file `membership` and their ancestors.
inline double cpu_quota(const std::string& membership, const std::string& root) {
  double cores = kInfinity;
  std::ifstream groups(membership);
  for (std::string line; std::getline(groups, line);) {  // "id:controllers:/path"
    const bool unified = line.rfind("0::", 0) == 0;
    if (!unified && line.find("cpu,") == line.npos && line.find("cpu:") == line.npos) continue;
    std::string folder = (unified ? root : root + "/cpu") + line.substr(line.find(":/") + 1);
    for (; folder.size() >= root.size(); folder.resize(folder.rfind('/'))) {
      double quota = 0, period = 0;  // no limit is written "max" or -1
      if (unified) {
        std::ifstream(folder + "/cpu.max") >> quota >> period;
      } else {
        std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
        std::ifstream(folder + "/cpu.cfs_period_us") >> period;
      }
      if (quota > 0 && period > 0) cores = std::min(cores, quota / period);
    }
  }
  return cores;
}

}  // namespace sparsepath
