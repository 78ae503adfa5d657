#include "sumac/core/cgroups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace sumac {
namespace {

namespace fs = std::filesystem;

constexpr f64 kNoLimit = std::numeric_limits<f64>::infinity();

using LimitIn = f64 (*)(const fs::path& group);

/// A group is bound by the limits of all the groups above it. A container sees its own group as the top one.
f64 least_limit_above(const fs::path& mount, fs::path group, LimitIn limit_in) {
  f64 least = kNoLimit;
  for (;; group = group.parent_path()) {
    least = std::min(least, limit_in(mount / group.relative_path()));
    if (!group.has_relative_path()) return least;
  }
}

/// Each line of /proc/self/cgroup is NUMBER:CONTROLLERS:GROUP, and that of version 2 has no controllers.
f64 least_limit(const fs::path& root, const std::string& controller, LimitIn version1, LimitIn version2) {
  const fs::path mount = root / "sys/fs/cgroup";
  f64 least = kNoLimit;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (controllers.empty()) {
      least = std::min(least, least_limit_above(mount, group, version2));
    } else if (fmt::format(",{},", controllers).find(fmt::format(",{},", controller)) != std::string::npos) {
      least = std::min(least, least_limit_above(mount / controller, group, version1));
    }
  }
  return least;
}

/// A file that is missing or says "max" sets no limit.
f64 bytes_in(const fs::path& file) {
  f64 bytes = 0;
  return std::ifstream(file) >> bytes ? bytes : kNoLimit;
}

/// Nor does a quota of -1.
f64 cores_of(f64 quota, f64 period) { return quota > 0 && period > 0 ? quota / period : kNoLimit; }

}  // namespace

f64 cgroup_memory_limit(const fs::path& root) {
  return least_limit(
      root, "memory", [](const fs::path& group) { return bytes_in(group / "memory.limit_in_bytes"); },
      [](const fs::path& group) { return bytes_in(group / "memory.max"); });
}

f64 cgroup_cpu_quota(const fs::path& root) {
  return least_limit(
      root, "cpu",
      [](const fs::path& group) {
        f64 quota = 0;
        f64 period = 0;
        std::ifstream(group / "cpu.cfs_quota_us") >> quota;
        std::ifstream(group / "cpu.cfs_period_us") >> period;
        return cores_of(quota, period);
      },
      [](const fs::path& group) {
        f64 quota = 0;
        f64 period = 0;
        std::ifstream(group / "cpu.max") >> quota >> period;
        return cores_of(quota, period);
      });
}

}  // namespace sumac
