#include "node/engines/host/cores.hpp"

#include <sched.h>

#include <cmath>

#include "base/tree.hpp"
#include "fabricgate/text.hpp"
#include "node/engines/host/cgroup.hpp"

namespace fabricgate::node::host {
namespace {

// What one core carries in each direction. With RDMA it only adds; with sockets it also copies every byte twice.
constexpr double socket_lane_gbps = 10;
constexpr double rdma_lane_gbps = 40;
// Virtual NICs, as in most clouds, state no rate.
constexpr double unstated_gbps = 100;

int cores_within_quota(int cores, const std::string& root) {
  for (const auto& [folder, version] : cgroups_of("cpu", root)) {
    // Version 2 has both numbers in one file.
    const auto quota = read_number(folder + (version == 2 ? "/cpu.max" : "/cpu.cfs_quota_us"));
    if (!quota) continue;
    const auto period = version == 2 ? read_number(folder + "/cpu.max", std::to_string(*quota))
                                     : read_number(folder + "/cpu.cfs_period_us");
    if (period > 0U) cores = static_cast<int>(std::clamp<std::uint64_t>(*quota / *period, 1, cores));
  }
  return cores;
}

// `list` is as in "0-23,48-71".
Cores listed_among(const Cores& allowed, const std::string& list) {
  Cores listed;
  for (const std::string& range : split(list, ",")) {
    const auto first = to_number<int>(range.substr(0, range.find('-')));
    const auto last = to_number<int>(range.substr(range.find('-') + 1));
    if (first && first <= last) listed.insert(allowed.lower_bound(*first), allowed.upper_bound(*last));
  }
  return listed;
}

struct NicFacts {
  std::optional<double> gbps;
  Cores near_cores;
};

NicFacts read_nic(const Nic& nic, const Cores& allowed, const std::string& root) {
  const TreePath classes = TreePath::top(root) / "sys/class";
  const TreePath rdma = classes / "infiniband" / nic.name;
  const TreePath folder = rdma ? rdma : classes / "net" / nic.name;
  NicFacts facts{.near_cores = listed_among(allowed, (folder / "device/local_cpulist").text())};
  if (rdma) {
    facts.gbps = (rdma / "ports" / std::to_string(nic.port) / "rate").quantity();
  } else if (const auto megabits = (folder / "speed").quantity()) {
    facts.gbps = *megabits / 1000;
  }
  return facts;
}

}  // namespace

LanePlan plan_lanes(const RankSpec& spec, bool copies_on_cpu, const Cores& allowed, const std::string& root) {
  LanePlan plan{.cores = cores_within_quota(std::max(static_cast<int>(allowed.size()), 1), root), .total_gbs = 0};
  double fastest_gbps = 0;
  for (const Nic& nic : spec.nics) {
    NicFacts facts = read_nic(nic, allowed, root);
    // Loopback has no rate to fill.
    if (nic.name != "lo") fastest_gbps = std::max(fastest_gbps, facts.gbps.value_or(unstated_gbps));
    plan.total_gbs = plan.total_gbs && facts.gbps ? std::optional(*plan.total_gbs + *facts.gbps / 8) : std::nullopt;
    plan.near_cores.push_back(std::move(facts.near_cores));
  }
  // The ranks of a node share its NICs, so their lanes add up.
  const int ranks = std::max(spec.local_ranks, 1);
  const double needed = fastest_gbps / (copies_on_cpu ? socket_lane_gbps : rdma_lane_gbps) / ranks;
  int lanes = std::min(static_cast<int>(std::min<double>(std::ceil(needed), most_lanes)),
                       plan.cores / ranks / static_cast<int>(spec.nics.size()));
  const std::vector<Cores> near = plan.near_cores;
  for (Cores& cores : plan.near_cores) {
    const auto room = static_cast<int>(std::ssize(cores) / ranks / std::ranges::count(near, cores));
    // A lane runs faster on a far core of its own than on a near core that it must share.
    if (room < std::max(spec.lanes, 1)) cores.clear();
    if (!cores.empty()) lanes = std::min(lanes, room);
  }
  plan.lanes = spec.lanes != 0 ? spec.lanes : std::max(lanes, 1);
  return plan;
}

Cores allowed_cores() {
  Cores cores;
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.insert(core);
  }
  return cores;
}

void run_on(const Cores& cores) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int core : cores) CPU_SET(core, &mask);
  if (!cores.empty()) sched_setaffinity(0, sizeof mask, &mask);
}

}  // namespace fabricgate::node::host
