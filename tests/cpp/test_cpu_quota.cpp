#include <filesystem>

#include "sparsepath/runtime/cpu_quota.hpp"
#include "support.hpp"

namespace sparsepath::testing {

TEST_CASE("the CPU quota is the tightest of a process's control groups") {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("sparsepath-" + std::to_string(getpid()));
  const auto write = [&](const char* name, const char* text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto quota = [&] { return cpu_quota(root / "membership", root); };
  CHECK(quota() == kInfinity);
  SUBCASE("version 2") {
    write("membership", "0::/pod/box\n");
    write("pod/box/cpu.max", "max 100000\n");
    CHECK(quota() == kInfinity);
    write("pod/cpu.max", "250000 100000\n");
    CHECK(quota() == 2.5);
    write("membership", "0::/\n");
    write("cpu.max", "50000 100000\n");
    CHECK(quota() == 0.5);
  }
  SUBCASE("version 1, where a container sees its own group as the root") {
    write("membership", "5:cpuset:/other\n4:cpu,cpuacct:/docker/box\n");
    write("cpu/cpu.cfs_period_us", "100000\n");
    write("cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(quota() == kInfinity);
    write("cpu/cpu.cfs_quota_us", "300000\n");
    CHECK(quota() == 3);
  }
  fs::remove_all(root);
}

}  // namespace sparsepath::testing
