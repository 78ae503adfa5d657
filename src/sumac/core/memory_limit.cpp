#include "sumac/core/memory_limit.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "sumac/core/cgroups.hpp"

namespace sumac {
namespace {

u64 find_limit() {
  u64 limit = static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit own{}; getrlimit(resource, &own) == 0) limit = std::min<u64>(limit, own.rlim_cur);
  }
  return static_cast<u64>(std::min(static_cast<f64>(limit), cgroup_memory_limit()));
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
