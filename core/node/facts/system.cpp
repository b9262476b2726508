#include "node/facts/system.hpp"

#include <linux/capability.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <set>

#include "base/secrets.hpp"
#include "fabricgate/text.hpp"
#include "node/facts/capture.hpp"
#include "node/facts/serials.hpp"

namespace fabricgate::node {
namespace {

// Looks for the same files that NCCL uses to detect the peer-memory module.
std::optional<bool> has_peer_memory(const TreePath& top) {
  for (const char* folder : {"sys/kernel/mm/memory_peers/nv_mem", "sys/kernel/mm/memory_peers/nv_mem_nc",
                             "sys/kernel/mm/memory_peers/nvidia-peermem", "sys/module/nvidia_peermem"}) {
    if (top / folder / "version") return true;
  }
  return (top / "sys/module").children().empty() ? std::nullopt : std::optional(false);
}

std::optional<bool> is_virtual_machine(const TreePath& top) {
  const std::string processors = (top / "proc/cpuinfo").text();
  if (contains(processors, "\nflags")) return contains(processors, " hypervisor");
  // Only x86 has the hypervisor flag. On other CPUs, go by the firmware's vendor and product names.
  const std::string vendor = (top / "sys/class/dmi/id/sys_vendor").text();
  const std::string product = (top / "sys/class/dmi/id/product_name").text();
  if (vendor.empty()) return std::nullopt;
  if (contains(product, "metal")) return false;
  return std::ranges::any_of(std::array{"QEMU", "KVM", "VMware", "Xen", "Virtual", "Amazon EC2", "Compute Engine"},
                             [&](const char* name) { return contains(vendor + product, name); });
}

// Inside a user namespace, CAP_IPC_LOCK appears to be set, but does not lift the locked-memory limit.
bool may_exceed_memlock(const TreePath& top) {
  const auto users = split((top / "proc/self/uid_map").text(), " \n");
  if (!users.empty() && users.back() != "4294967295") return false;
  const std::string status = (top / "proc/self/status").text();
  const std::string_view key = "CapEff:";
  const std::size_t place = status.find(key);
  if (place == std::string::npos) return false;
  const std::string_view digits = trim(std::string_view(status).substr(place + key.size()));
  std::uint64_t capabilities = 0;
  std::from_chars(digits.begin(), digits.end(), capabilities, 16);
  return (capabilities >> CAP_IPC_LOCK & 1U) != 0;
}

}  // namespace

void read_system(const TreePath& top, const std::string& gpu_driver, NodeFacts& facts) {
  facts.peer_memory = has_peer_memory(top);
  facts.virtual_machine = is_virtual_machine(top);
  facts.product = (top / "sys/class/dmi/id/product_name").text();
  facts.serial = read_node_serial(top);
  const auto note = [&](const std::string& name, const TreePath& file) {
    if (std::string version = file.text(); !version.empty()) facts.versions[name] = std::move(version);
  };
  note("kernel", top / "proc/sys/kernel/osrelease");
  std::set<std::string> drivers{gpu_driver};
  for (const RdmaPort& port : facts.ports) {
    if (!port.driver.empty()) drivers.insert(port.driver);
  }
  for (const std::string& driver : drivers) note(driver + " driver", top / "sys/module" / driver / "version");
}

ProcessFacts read_process(const TreePath& top, const std::vector<std::string>& wanted_env) {
  ProcessFacts process{.may_exceed_memlock = may_exceed_memlock(top)};
  if (rlimit limit{}; getrlimit(RLIMIT_MEMLOCK, &limit) == 0) process.memlock_bytes = limit.rlim_cur;
  if (struct statvfs shm{}; statvfs("/dev/shm", &shm) == 0) {
    // A tmpfs with no limit reports no blocks.
    process.shm_free_bytes = shm.f_blocks == 0 ? UINT64_MAX : std::uint64_t{shm.f_bavail} * shm.f_frsize;
  } else if (errno == ENOENT) {
    process.shm_free_bytes = 0;
  }
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) process.cores_allowed = CPU_COUNT(&cores);
  if (const long cores = sysconf(_SC_NPROCESSORS_ONLN); cores > 0) process.cores_on_node = static_cast<int>(cores);
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    const std::string name(text.substr(0, equals));
    const bool steers =
        name.starts_with("NCCL_") || name.starts_with("FI_") ||
        std::ranges::any_of(wanted_env, [&](const std::string& pattern) { return matches(pattern, name); });
    if (steers && equals != std::string_view::npos && !names_a_secret(text))
      process.env[name] = text.substr(equals + 1);
  }
  return process;
}

}  // namespace fabricgate::node
