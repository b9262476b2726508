#include "workflow/localize/nic_traffic.hpp"

#include "fabricgate/nccl_lists.hpp"
#include "fabricgate/site.hpp"
#include "workflow/runner/job_nodes.hpp"

namespace fabricgate::workflow {
namespace {

// Whether the traffic goes through the kernel's interface. A network that only NCCL can use may bypass it.
bool is_plain_interface(const TrialRun& trial, const Nic& nic) {
  return nic.name == nic.interface && !trial.setup->selection.plugin->description().nccl_only;
}

// The NICs that the ranks connected through. Null if nothing names them, as with libfabric under NCCL.
std::optional<std::vector<Nic>> connected_through(const TrialRun& trial, std::size_t node) {
  const NodeFacts& facts = trial.setup->nodes[node];
  const std::vector<Nic>& detected = trial.setup->selection.on_nodes[node].nics;
  const RankLaunch& launch = launch_on(trial.planned, node);
  std::vector<Nic> nics;
  if (const auto logged = trial.connected_nics.find(facts.host); logged != trial.connected_nics.end()) {
    // On staged nodes, loopback plays the part of the interface that was detected.
    if (trial.setup->one_machine && names_of(logged->second) == std::vector<std::string>{"lo"}) return detected;
    for (const Nic& connected : logged->second) {
      const std::size_t before = nics.size();
      std::ranges::copy_if(detected, std::back_inserter(nics), [&](const Nic& nic) {
        return nic.name == connected.name && (connected.port == 0 || nic.port == connected.port);
      });
      if (nics.size() == before) nics.push_back(connected);
    }
    return nics;
  }
  if (launch.spec.engine != Engine::nccl || detected.empty() || !is_plain_interface(trial, detected.front()))
    return std::nullopt;
  // NCCL's connections over sockets name no interface, but can use only those that this variable selects.
  const std::string list = value_of(launch.env, "NCCL_SOCKET_IFNAME");
  std::ranges::copy_if(detected, std::back_inserter(nics),
                       [&](const Nic& nic) { return nccl_list_selects(list, nic.name); });
  for (const NetInterface& other : facts.interfaces) {
    if (other.up && !other.loopback && nccl_list_selects(list, other.name) && !has(names_of(detected), other.name))
      nics.push_back({.name = other.name, .pci = other.pci, .interface = other.name});
  }
  return nics;
}

std::optional<std::uint64_t> sent_by_interface(const std::string& name, const std::vector<PortCounters>& before,
                                               const std::vector<PortCounters>& after) {
  const auto count_in = [&](const std::vector<PortCounters>& ports) -> std::optional<std::uint64_t> {
    for (const PortCounters& port : ports) {
      if (port.port == 0 && port.device == name && port.values.contains("tx_bytes")) return port.values.at("tx_bytes");
    }
    return std::nullopt;
  };
  const auto first = count_in(before);
  const auto last = count_in(after);
  return first && last && *last >= *first ? std::optional(*last - *first) : std::nullopt;
}

// The ports of one device are listed under one name, so this gives the idlest of them.
std::optional<std::uint64_t> sent_by_device(const std::string& name, const NodeResult& node) {
  std::optional<std::uint64_t> least;
  for (const NicTraffic& traffic : node.traffic) {
    if (traffic.name == name && traffic.sent_bytes) least = std::min(least.value_or(UINT64_MAX), *traffic.sent_bytes);
  }
  return least;
}

}  // namespace

UsedNic as_used_nic(const Nic& nic) {
  return {.name = nic.name,
          .port = nic.port == 0 ? std::nullopt : std::optional(nic.port),
          .pci = nic.pci.empty() ? std::nullopt : std::optional(nic.pci)};
}

std::vector<UsedNic> nics_that_carried(const TrialRun& trial, std::size_t node, const std::vector<PortCounters>& before,
                                       const std::vector<PortCounters>& after) {
  const CheckResult& check = trial.judgement.check;
  if (!trial.planned.job || node >= check.nodes.size()) return {};
  const std::vector<Nic>& detected = trial.setup->selection.on_nodes[node].nics;
  const std::optional<std::vector<Nic>> connected = connected_through(trial, node);
  const std::vector<Nic>& candidates = connected ? *connected : detected;
  std::vector<UsedNic> carried;
  for (const Nic& nic : candidates) {
    std::optional<std::uint64_t> sent = is_plain_interface(trial, nic) ? sent_by_interface(nic.name, before, after)
                                                                       : sent_by_device(nic.name, check.nodes[node]);
    // Staged nodes talk over loopback, which no NIC counts. A trial that broke may have sent nothing yet.
    if (trial.planned.job->staged || !check.bytes) sent.reset();
    // A trial runs several operations, so a NIC that took part sent more than its share of one buffer.
    const bool by_counter = sent && *sent >= *check.bytes / candidates.size();
    // The transport is proven separately, so a node's only NIC needs no other evidence.
    if (nic.usable && (sent ? by_counter : connected || detected.size() == 1)) carried.push_back(as_used_nic(nic));
  }
  return carried;
}

}  // namespace fabricgate::workflow
