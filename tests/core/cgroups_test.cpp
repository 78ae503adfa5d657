#include "sumac/core/cgroups.hpp"

#include <cmath>
#include <map>

#include "support/catch.hpp"
#include "support/environment.hpp"

namespace sumac::test {
namespace {

struct Machine {
  ScratchFolder root;

  Machine(const std::string& own_groups, const std::map<std::string, std::string>& files) {
    write("proc/self/cgroup", own_groups);
    for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text + '\n');
  }
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root / name).parent_path());
    write_file(root / name, text);
  }
  f64 cores() const { return cgroup_cpu_quota(root.path()); }
  f64 bytes() const { return cgroup_memory_limit(root.path()); }
};

TEST_CASE("a group of version 2 is bound by its own limits and those above it") {
  const Machine job("0::/jobs/7:a\n", {{"jobs/cpu.max", "150000 100000"},
                                       {"jobs/memory.max", "max"},
                                       {"jobs/7:a/cpu.max", "max 100000"},
                                       {"jobs/7:a/memory.max", "4096"},
                                       {"other/cpu.max", "1000 100000"}});
  CHECK(job.cores() == 1.5);
  CHECK(job.bytes() == 4096);
  CHECK(Machine("0::/\n", {{"cpu.max", "100000 50000"}}).cores() == 2);
}

TEST_CASE("a container under version 1 finds its limits at the top") {
  const Machine container("5:cpuset:/tight\n4:cpu,cpuacct:/docker/1\n3:memory:/docker/1\n0::/\n",
                          {{"cpu/cpu.cfs_quota_us", "200000"},
                           {"cpu/cpu.cfs_period_us", "100000"},
                           {"cpu/tight/cpu.cfs_quota_us", "1000"},
                           {"cpu/tight/cpu.cfs_period_us", "100000"},
                           {"memory/memory.limit_in_bytes", "8192"}});
  CHECK(container.cores() == 2);
  CHECK(container.bytes() == 8192);
}

TEST_CASE("a machine may set no limits") {
  CHECK(
      std::isinf(Machine("1:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}).cores()));
  CHECK(std::isinf(Machine("", {}).cores()));
  CHECK(std::isinf(Machine("0::/\n", {}).bytes()));
}

}  // namespace
}  // namespace sumac::test
