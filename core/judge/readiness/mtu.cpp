// Compares each compute NIC's MTU with that of the same rail on the other nodes.
#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/interfaces.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/shell.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge::doctor {
namespace {

struct MtuSample {
  const NodeFacts* node = nullptr;
  const Nic* nic = nullptr;
  int mtu = 0;
};

bool is_ip_over_infiniband(const NodeFacts& node, const Nic& nic) {
  return std::ranges::any_of(node.ports, [&](const RdmaPort& port) {
    return port.interface == nic.interface && port.link_layer == "InfiniBand";
  });
}

// The NICs that a plugin has found to miss a stated MTU. If they are the majority, they must not outvote the others.
std::set<std::pair<std::string, std::string>> nics_with_wrong_mtu(const ReadinessReport& report) {
  std::set<std::pair<std::string, std::string>> nics;
  for (const Finding& finding : report.findings()) {
    if (finding.severity == Severity::error && finding.id.ends_with(".mtu") && finding.device)
      nics.emplace(finding.node.value_or(""), *finding.device);
  }
  return nics;
}

// TCP copes with unequal MTUs, so over sockets a job may run, and its measurement decides. On RoCE, a NIC with a larger
// MTU slows nobody, and may be the only one that is right.
bool is_harmful(const MtuSample& sample, int usual, bool thorough) {
  constexpr int fits_largest_rdma_packet = 4200;
  if (std::min(sample.mtu, usual) >= fits_largest_rdma_packet) return false;
  return rdma_port_of(*sample.node, *sample.nic) != nullptr ? sample.mtu < usual : thorough;
}

Finding odd_mtu(const MtuSample& sample, const Majority& usual, bool thorough) {
  const bool is_error = is_harmful(sample, std::stoi(usual.value), thorough);
  const std::string& interface = sample.nic->interface;
  return node_finding(
      *sample.node, sample.nic->name, "nodes.mtu"_id,
      usual.contrast("the MTU of " + interface, std::to_string(sample.mtu)),
      fmt::format("Set the MTU with `ip link set dev {} mtu {}`, and in the node's network configuration.",
                  shell_word(interface), usual.value),
      is_error ? Severity::error : Severity::warning);
}

}  // namespace

std::optional<int> mtu_of(const NodeFacts& node, const Nic& nic) {
  const NetInterface* interface = find_interface(node, nic.interface);
  const RdmaPort* port = rdma_port_of(node, nic);
  // Only on Ethernet does RDMA take its packet size from the interface.
  if (interface == nullptr || interface->loopback || (port != nullptr && port->link_layer != "Ethernet"))
    return std::nullopt;
  return interface->mtu;
}

void compare_mtus(const ReadinessInput& input, ReadinessReport& report) {
  const auto reported = nics_with_wrong_mtu(report);
  // Rails may differ by design, and so may IPoIB and Ethernet. So compare only within a fabric, a link type and a rail.
  std::map<std::tuple<std::string, bool, std::size_t>, std::vector<MtuSample>> samples_by_rail;
  for (const Selection* selection : input.selections) {
    for (std::size_t index = 0; index < input.nodes.size(); ++index) {
      const NodeFacts& node = input.nodes[index];
      const std::vector<Nic>& nics = selection->on_nodes[index].nics;
      for (std::size_t rail = 0; rail < nics.size(); ++rail) {
        const auto mtu = mtu_of(node, nics[rail]);
        if (!mtu || reported.contains({node.host, nics[rail].name})) continue;
        samples_by_rail[{selection->plugin->name(), is_ip_over_infiniband(node, nics[rail]), rail}].push_back(
            {.node = &node, .nic = &nics[rail], .mtu = *mtu});
      }
    }
  }
  std::set<std::string> ties;
  for (const auto& [rail, samples] : samples_by_rail) {
    HostsByValue hosts_by_mtu;
    for (const MtuSample& sample : samples) hosts_by_mtu[std::to_string(sample.mtu)].push_back(sample.node->host);
    const std::optional<Majority> usual = find_majority(hosts_by_mtu);
    if (!usual) ties.insert("the compute NICs' MTU differs: " + list_values(hosts_by_mtu));
    for (const MtuSample& sample : samples) {
      if (usual && std::to_string(sample.mtu) != usual->value) report.add(odd_mtu(sample, *usual, input.thorough));
    }
  }
  for (const std::string& tie : ties) report.add({.id = "nodes.mtu"_id, .severity = Severity::warning, .message = tie});
}

}  // namespace fabricgate::judge::doctor
