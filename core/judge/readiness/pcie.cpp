#include <cmath>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/interfaces.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/pci.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge::doctor {
namespace {

// How the messages of pcie.link begin for a GPU and for a PCIe switch.
constexpr std::string_view gpu_link = "the GPU's PCIe link";
constexpr std::string_view switch_uplink = "the uplink of this device's PCIe switch";

// A compute NIC or a GPU on the PCIe bus.
struct Endpoint {
  std::string name;
  const PciDevice* function = nullptr;  // for a VF, its physical function if that is visible
  const ComputePort* port = nullptr;    // null for a GPU
  bool virtual_function = false;
};

std::vector<Endpoint> endpoints_of(const CheckedNode& checked_node, ReadinessReport& report) {
  const NodeFacts& node = checked_node.node;
  std::vector<Endpoint> endpoints;
  for (const ComputePort& port : checked_node.ports) {
    const PciDevice* function = pci::find(node, port.nic.pci);
    const NetInterface* interface = find_interface(node, port.nic.interface);
    if (function == nullptr && interface != nullptr) function = pci::find(node, interface->pci);
    if (function == nullptr) {
      if (!port.rdma.software) report.missed("PCIe", "a compute NIC's PCI device is not visible", node.host);
      continue;
    }
    const PciDevice* physical = pci::find(node, function->physical_function);
    endpoints.push_back({.name = port.nic.name,
                         .function = physical != nullptr ? physical : function,
                         .port = &port,
                         .virtual_function = physical != nullptr});
  }
  for (const PciDevice* gpu : checked_node.gpus) endpoints.push_back({gpu->address, gpu});
  return endpoints;
}

template <class Number>
Number lower_of(Number own, std::optional<Number> slot) {
  return std::min(own, slot.value_or(own));
}

bool a_peer_trained_better(const Endpoint& endpoint, const std::vector<Endpoint>& endpoints) {
  const PciDevice& device = *endpoint.function;
  return std::ranges::any_of(endpoints, [&](const Endpoint& other) {
    const PciDevice& peer = *other.function;
    return peer.vendor == device.vendor && peer.device == device.device &&
           (peer.link_width > device.link_width || (endpoint.port != nullptr && peer.link_gts > device.link_gts));
  });
}

bool link_carries_card(const PciDevice& device, const std::vector<Endpoint>& endpoints) {
  double needed_gbps = 0;
  for (const Endpoint& other : endpoints) {
    if (other.port == nullptr || pci::card_of(other.function->address) != pci::card_of(device.address)) continue;
    needed_gbps += other.port->rdma.rate_gbps.value_or(std::numeric_limits<double>::infinity());
  }
  return pci::max_gbps({.max_link_gts = device.link_gts, .max_link_width = device.link_width}) >= needed_gbps;
}

std::string describe_nic_link(const Endpoint& nic, double speed, int width) {
  const PciDevice& device = *nic.function;
  const double trained = device.link_gts.value_or(speed);
  const auto link = [&](double gts, int lanes) {
    return fmt::format("{}x{}", trained < speed ? pcie_generation(gts) + " " : "", lanes);
  };
  return fmt::format("{} ({}) runs at PCIe {} instead of {}", nic.name, device.address,
                     link(trained, device.link_width.value_or(width)), link(speed, width));
}

void check_link(const NodeFacts& node, const Endpoint& endpoint, const std::vector<Endpoint>& endpoints,
                ReadinessReport& report) {
  const PciDevice& device = *endpoint.function;
  const bool is_gpu = endpoint.port == nullptr;
  if (!is_gpu && endpoint.port->rdma.software) return;
  const bool known = device.link_width && device.max_link_width && (is_gpu || (device.link_gts && device.max_link_gts));
  if (!report.can_make("PCIe links", known, "a device shows no link state", node.host)) return;
  const PciDevice* parent = device.upstream.empty() ? nullptr : pci::find(node, device.upstream.back());
  const PciDevice& slot = parent != nullptr ? *parent : device;
  const int width = lower_of(*device.max_link_width, slot.max_link_width);
  const double speed = is_gpu ? 0 : lower_of(*device.max_link_gts, slot.max_link_gts);
  // An idle GPU lowers its link speed, so check only the width for GPUs.
  if (device.link_width >= width && (is_gpu || device.link_gts >= speed)) {
    if (is_gpu || link_carries_card(device, endpoints) || !a_peer_trained_better(endpoint, endpoints)) return;
    return report.add(node_warning(node, endpoint.name, "pcie.slot"_id,
                                   fmt::format("the slot of {} gives only {:g} GT/s x{}: too slow for the NIC's ports, "
                                               "and slower than the slots of identical cards",
                                               device.address, *device.link_gts, *device.link_width)));
  }
  // A virtual machine's slots are emulated, and a GPU that reaches an Arm CPU over C2C may have a narrow link by
  // design. In both cases, report a link only if an identical device has a better link.
  const bool slot_misleads = node.virtual_machine == true || (is_gpu && node.architecture == "aarch64");
  if (slot_misleads && !a_peer_trained_better(endpoint, endpoints)) {
    return report.missed("PCIe links", "this platform does not show a link's intended speed and width", node.host);
  }
  const bool slows = !is_gpu && !link_carries_card(device, endpoints);
  report.add(node_finding(node, endpoint.name, "pcie.link"_id,
                          is_gpu ? fmt::format("{} trained to x{} instead of x{}", gpu_link, *device.link_width, width)
                                 : describe_nic_link(endpoint, speed, width),
                          /*remedy=*/"", slows ? Severity::error : Severity::warning));
}

// Checks each PCIe switch's link towards the CPU, which all the devices below it share. The link's speed may drop when
// it is idle, so only the width is checked.
void check_uplinks(const NodeFacts& node, const std::vector<Endpoint>& endpoints, ReadinessReport& report) {
  if (node.virtual_machine == true) return;
  std::set<std::string> seen;
  for (const Endpoint& endpoint : endpoints) {
    // After the root complex, the path alternates between a downstream port and a switch's upstream port.
    const std::vector<std::string>& path = endpoint.function->upstream;
    for (std::size_t step = 2; step < path.size(); step += 2) {
      const PciDevice* uplink = pci::find(node, path[step]);
      const PciDevice* slot = pci::find(node, path[step - 1]);
      if (uplink == nullptr || slot == nullptr || !uplink->link_width || !uplink->max_link_width ||
          !seen.insert(path[step]).second)
        continue;
      const int width = lower_of(*uplink->max_link_width, slot->max_link_width);
      if (*uplink->link_width >= width) continue;
      report.add(node_finding(
          node, endpoint.name, "pcie.link"_id,
          fmt::format("{} {} trained to x{} instead of x{}", switch_uplink, path[step], *uplink->link_width, width),
          "Reseat the switch's board and cables.", Severity::warning));
    }
  }
}

void check_acs(const NodeFacts& node, const std::vector<Endpoint>& endpoints, ReadinessReport& report) {
  // The path starts with the root complex and a root port.
  constexpr std::size_t first_switch_port = 2;
  std::set<std::string> reported;
  for (const Endpoint& endpoint : endpoints) {
    const std::vector<std::string>& path = endpoint.function->upstream;
    std::vector<std::string> redirecting;
    for (std::size_t step = first_switch_port; step < path.size(); ++step) {
      const PciDevice* bridge = pci::find(node, path[step]);
      const bool known = bridge != nullptr && bridge->acs_redirects.has_value();
      report.can_make("ACS", known, "only root may read a bridge's capabilities", node.host);
      if (known && bridge->acs_redirects == true && reported.insert(path[step]).second)
        redirecting.push_back(path[step]);
    }
    if (redirecting.empty()) continue;
    report.add(node_finding(
        node, endpoint.name, "pcie.acs"_id,
        "ACS on the switch port " + join(redirecting) + " sends this device's peer-to-peer traffic through the CPU",
        "Turn ACS off in the firmware, or with `setpci -s " + redirecting.front() +
            " ECAP_ACS+6.w=0`. If this host runs virtual machines, it needs ACS: enable ATS on its NICs instead.",
        Severity::warning));
  }
}

// Linux enables ACS on root ports whenever there is an IOMMU, and traffic within one switch never reaches a root port.
// So ACS on a root port gets a note, not a warning.
void note_root_port_acs(const NodeFacts& node, const std::vector<Endpoint>& endpoints, ReadinessReport& report) {
  std::set<std::string> ports;
  std::string device;
  for (const Endpoint& endpoint : endpoints) {
    const std::vector<std::string>& path = endpoint.function->upstream;
    const PciDevice* port = path.size() > 1 ? pci::find(node, path[1]) : nullptr;
    if (port == nullptr || port->acs_redirects != true) continue;
    ports.insert(port->address);
    if (device.empty()) device = endpoint.name;
  }
  if (ports.empty()) return;
  report.add(node_finding(node, device, "pcie.acs"_id,
                          "ACS on the root port " + join(ports) + " redirects peer-to-peer traffic between root ports",
                          "If a GPU and its NIC share no switch, try with ACS off in the firmware.", Severity::info));
}

void check_iommu(const NodeFacts& node, const std::vector<Endpoint>& endpoints, ReadinessReport& report) {
  std::vector<const Endpoint*> translated;
  for (const Endpoint& endpoint : endpoints) {
    const std::string& mode = endpoint.function->iommu;
    report.can_make("IOMMU mode", !mode.empty(), "a device's IOMMU group is not visible", node.host);
    if (mode.starts_with("DMA")) translated.push_back(&endpoint);
  }
  if (translated.empty()) return;
  // Address translation is often intended on Arm servers and in virtual machines.
  const bool usual = node.virtual_machine == true || node.architecture == "aarch64";
  report.add(node_finding(node, translated.front()->name, "pcie.iommu"_id,
                          "the IOMMU translates addresses (" + translated.front()->function->iommu + ") for " +
                              counted(translated.size(), "device") + " of the job, which can slow or break GPUDirect",
                          /*remedy=*/"", usual ? Severity::info : Severity::warning));
}

void check_virtual_function(const CheckedNode& checked_node, const Endpoint& endpoint, ReadinessReport& report) {
  const PciDevice& nic = *endpoint.function;
  const auto beside_a_gpu = [&](const PciDevice& device) {
    return std::ranges::any_of(checked_node.gpus,
                               [&](const PciDevice* gpu) { return pci::share_a_switch(*gpu, device); });
  };
  if (!report.can_make("VF placement", !nic.upstream.empty(), "the PCI tree is not shown", checked_node.node.host))
    return;
  if (beside_a_gpu(nic)) return;
  const auto nearer = std::ranges::find_if(checked_node.node.pci, [&](const PciDevice& other) {
    return other.vendor == nic.vendor && other.device == nic.device && beside_a_gpu(other);
  });
  const bool other_socket = nic.numa_node && std::ranges::all_of(checked_node.gpus, [&](const PciDevice* gpu) {
                              return gpu->numa_node && gpu->numa_node != nic.numa_node;
                            });
  if (nearer == checked_node.node.pci.end() && !other_socket) return;
  report.add(node_warning(
      checked_node.node, endpoint.name, "pcie.vf-far"_id,
      endpoint.name + " is a VF of " + nic.address + ", which " +
          (other_socket ? "is on another NUMA node than the job's GPUs"
                        : "shares no PCIe switch with the job's GPUs, though " + nearer->address + " does")));
}

}  // namespace

std::string pcie_generation(double gts) {
  // Gen1 runs at 2.5 GT/s and Gen2 at 5. Gen3 runs at 8, and each later one at twice the last.
  return fmt::format("Gen{:.0f}", std::log2(gts));
}

void check_pcie(const CheckedNode& checked_node, ReadinessReport& report) {
  const std::vector<Endpoint> endpoints = endpoints_of(checked_node, report);
  for (const Endpoint& endpoint : endpoints) check_link(checked_node.node, endpoint, endpoints, report);
  check_uplinks(checked_node.node, endpoints, report);
  check_acs(checked_node.node, endpoints, report);
  note_root_port_acs(checked_node.node, endpoints, report);
  if (checked_node.gpus.empty()) return;
  check_iommu(checked_node.node, endpoints, report);
  for (const Endpoint& endpoint : endpoints) {
    if (endpoint.virtual_function) check_virtual_function(checked_node, endpoint, report);
  }
}

}  // namespace fabricgate::judge::doctor

namespace fabricgate::judge {

bool is_switch_uplink(const Finding& finding) {
  return finding.id == "pcie.link"_id && finding.message.starts_with(doctor::switch_uplink);
}

bool limits_speed(const Finding& finding) {
  if (finding.id != "pcie.link"_id) return finding.id == "pcie.slot"_id;
  // A NIC's own link gets only a warning if it still carries the NIC's ports.
  return finding.severity == Severity::error || is_switch_uplink(finding) ||
         finding.message.starts_with(doctor::gpu_link);
}

}  // namespace fabricgate::judge
