#include "sumac/core/memory_limit.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

namespace sumac {
namespace {

/// A group is bound by the limits of all the groups above it.
u64 least_limit_above(const std::filesystem::path& mount, std::filesystem::path group, const char* file) {
  u64 least = std::numeric_limits<u64>::max();
  for (;; group = group.parent_path()) {
    if (u64 limit = 0; std::ifstream(mount / group.relative_path() / file) >> limit) least = std::min(least, limit);
    if (!group.has_relative_path()) return least;
  }
}

u64 find_limit() {
  u64 limit = static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit own{}; getrlimit(resource, &own) == 0) limit = std::min<u64>(limit, own.rlim_cur);
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) {
      limit = std::min(limit, least_limit_above("/sys/fs/cgroup", group, "memory.max"));
    } else if (line.find(":memory:") != std::string::npos) {
      limit = std::min(limit, least_limit_above("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

}  // namespace

u64 memory_limit() {
  static const u64 limit = find_limit();
  return limit;
}

u64 resident_bytes() {
  u64 mapped = 0;
  u64 resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<u64>(sysconf(_SC_PAGESIZE));
}

std::string bytes_text(f64 bytes) {
  constexpr f64 kStep = 1024;
  if (bytes < kStep) return fmt::format("{} bytes", bytes);
  for (const char* unit : {"KB", "MB", "GB"}) {
    bytes /= kStep;
    if (bytes < kStep) return fmt::format("{:.1f} {}", bytes, unit);
  }
  return fmt::format("{:.4g} TB", bytes / kStep);
}

}  // namespace sumac
