#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>

#include "node/engines/host/memory.hpp"
#include "node/engines/host/time_budget.hpp"
#include "support/catch.hpp"

using namespace fabricgate::node::host;

namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

std::uint64_t available_with(std::initializer_list<std::pair<std::string, std::string>> files) {
  std::string root = std::filesystem::temp_directory_path() / "fabricgate-memory-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  const auto write = [&](const std::filesystem::path& path, const std::string& text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << "\n";
  };
  write("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable: 1000 kB");
  for (const auto& [path, text] : files) write(path, text);
  const std::uint64_t available = available_memory(root);
  std::filesystem::remove_all(root);
  return available;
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
