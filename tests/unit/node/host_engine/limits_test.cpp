#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>

#include "node/engines/host/cores.hpp"
#include "node/engines/host/memory.hpp"
#include "node/engines/host/time_budget.hpp"
#include "support/catch.hpp"

using namespace fabricgate::node::host;

namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

using Files = std::vector<std::pair<std::string, std::string>>;

// Calls `read` with a folder that holds these files.
template <class Read>
auto in_tree(const Files& files, Read read) {
  std::string root = std::filesystem::temp_directory_path() / "fabricgate-limits-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  for (const auto& [name, text] : files) {
    const auto path = std::filesystem::path(root) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }
  auto result = read(root);
  std::filesystem::remove_all(root);
  return result;
}

std::uint64_t available_with(Files files) {
  files.emplace_back("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable: 1000 kB");
  return in_tree(files, available_memory);
}

Cores cores_from(int first, int count) {
  Cores cores;
  while (count-- > 0) cores.insert(first++);
  return cores;
}

// A node with two sockets of 48 cores, and `nics` RDMA NICs of 400 Gb/s, half on each socket.
LanePlan plan_with(int nics, const Cores& allowed, Files files = {}, fabricgate::RankSpec spec = {}) {
  for (int index = 0; index < nics; ++index) {
    spec.nics.push_back({.name = "mlx5_" + std::to_string(index)});
    const std::string folder = "sys/class/infiniband/" + spec.nics.back().name;
    files.emplace_back(folder + "/ports/1/rate", "400 Gb/sec (4X NDR)");
    files.emplace_back(folder + "/device/local_cpulist", 2 * index < nics ? "0-23,24,25-47" : "48-95");
  }
  return in_tree(files, [&](const std::string& root) { return plan_lanes(spec, false, allowed, root); });
}

}  // namespace

TEST_CASE("with no cgroup limit, the machine's available memory counts") {
  CHECK(available_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "max"}}) == 1024000);
}

TEST_CASE("a cgroup's ancestor limits memory, less what cannot be reclaimed") {
  CHECK(available_with({{"proc/self/cgroup", "0::/job/step"},
                        {"sys/fs/cgroup/job/step/memory.max", "max"},
                        {"sys/fs/cgroup/job/memory.max", "5000"},
                        {"sys/fs/cgroup/job/memory.current", "3000"},
                        {"sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 1000"}}) == 3000);
}

TEST_CASE("a container's cgroup v1 limit is at the top of the mount") {
  CHECK(available_with({{"proc/self/cgroup", "5:cpu,cpuacct:/pod\n4:memory:/pod\n0::/"},
                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "5000"},
                        {"sys/fs/cgroup/memory/memory.usage_in_bytes", "1000"}}) == 4000);
}

TEST_CASE("a fast NIC gets the lanes that its rate needs, on its own NUMA node") {
  const LanePlan plan = plan_with(8, cores_from(0, 96));
  CHECK(plan.lanes == 10);
  CHECK(plan.total_gbs == 400);
  CHECK(plan.near_cores.front() == cores_from(0, 48));
  CHECK(plan.near_cores.back() == cores_from(48, 48));
}

TEST_CASE("the lanes are limited by the cores that the job was given") {
  CHECK(plan_with(8, cores_from(32, 32)).lanes == 4);
  CHECK(plan_with(8, cores_from(40, 32)).lanes == 2);
  CHECK(plan_with(8, cores_from(0, 2)).lanes == 1);
  CHECK(plan_with(8, cores_from(0, 96), {}, {.local_ranks = 4}).lanes == 3);
  CHECK(plan_with(8, cores_from(0, 2), {}, {.lanes = 5}).lanes == 5);
}

TEST_CASE("a CPU quota limits the lanes, in either version of cgroups") {
  const Files files = GENERATE(Files{{"proc/self/cgroup", "0::/pod"}, {"sys/fs/cgroup/pod/cpu.max", "1650000 100000"}},
                               Files{{"proc/self/cgroup", "5:cpu,cpuacct:/pod"},
                                     {"sys/fs/cgroup/cpu/pod/cpu.cfs_quota_us", "-1"},
                                     {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "800000"},
                                     {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000"}});
  const LanePlan plan = plan_with(8, cores_from(0, 96), files);
  CHECK((plan.cores == 16 && plan.lanes == 2));
}

TEST_CASE("a NIC's lanes run anywhere if its NUMA node has too few of the job's cores") {
  const LanePlan plan = plan_with(8, cores_from(1, 48));
  CHECK((plan.near_cores.front() == cores_from(1, 47) && plan.near_cores.back().empty()));
}

TEST_CASE("sockets need more lanes than RDMA, and loopback needs one") {
  const auto [name, megabits, lanes] = GENERATE(table<std::string, std::string, int>(
      {{"eth0", "1000", 1}, {"eth0", "25000", 3}, {"eth0", "-1", 10}, {"eth0", "400000", 16}, {"lo", "", 1}}));
  const fabricgate::RankSpec spec{.nics = {{.name = name}}};
  const auto plan = [&](const std::string& root) { return plan_lanes(spec, true, cores_from(0, 96), root); };
  CHECK(in_tree({{"sys/class/net/" + name + "/speed", megabits}}, plan).lanes == lanes);
}

TEST_CASE("with no time limit, nothing is cut") {
  TimeBudget budget({.iterations = 20});
  budget.observe(mebibyte, 100);
  CHECK(budget.iterations(64 * mebibyte, false) == 20);
  CHECK(budget.untimed_bytes(64 * mebibyte) == 64 * mebibyte);
  CHECK_FALSE(budget.over_budget(1000));
}

TEST_CASE("a slow link gets fewer iterations and shorter untimed operations") {
  TimeBudget budget({.iterations = 20, .seconds_per_size = 0.125});
  budget.observe(mebibyte, 0.125);
  CHECK(budget.iterations(1024, false) == 20);
  CHECK(budget.iterations(mebibyte / 4, false) == 4);
  CHECK(budget.iterations(64 * mebibyte, true) == 1);
  CHECK(budget.untimed_bytes(1024) == 1024);
  CHECK(budget.untimed_bytes(64 * mebibyte) == mebibyte);
  CHECK(budget.over_budget(0.2));
}

TEST_CASE("the gated size is timed over more than a burst") {
  TimeBudget budget({.iterations = 20, .seconds_per_size = 0.125});
  budget.observe(mebibyte, 0.125);
  CHECK(budget.iterations(mebibyte, false) == 1);
  CHECK(budget.iterations(mebibyte, true) == 4);
}

TEST_CASE("a corrupt time still gives a usable iteration count") {
  TimeBudget budget({.iterations = 20, .seconds_per_size = 0.125});
  budget.observe(mebibyte, GENERATE(-1.0, 0.0, std::numeric_limits<double>::quiet_NaN()));
  CHECK(budget.iterations(mebibyte, false) == 20);
}
