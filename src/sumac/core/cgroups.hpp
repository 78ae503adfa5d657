// The limits that a container, a service manager or a cluster's scheduler sets. Each is infinite if there is none.
#pragma once

#include <filesystem>

#include "sumac/core/samples.hpp"

namespace sumac {

/// In bytes. /proc and /sys lie in `root`.
f64 cgroup_memory_limit(const std::filesystem::path& root = "/");
/// In cores, perhaps with a fraction.
f64 cgroup_cpu_quota(const std::filesystem::path& root = "/");

}  // namespace sumac
