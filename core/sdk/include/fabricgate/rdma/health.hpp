// Whether a port can carry traffic, and if not, why.
#pragma once

#include "fabricgate/node_finding.hpp"
#include "fabricgate/rdma/gid.hpp"
#include "fabricgate/rdma/ports.hpp"

namespace fabricgate::rdma {

namespace detail {

inline Finding no_driver(const NodeFacts& node, const Port& port) {
  const std::string& driver = port.function->driver;
  const std::string module = port.fabric == Fabric::efa           ? "efa"
                             : port.model.vendor == pci::mellanox ? "mlx5_ib"
                             : port.model.vendor == pci::broadcom ? "bnxt_re"
                                                                  : "the NIC's RDMA driver";
  return node_finding(node, port.name(), "nic.no-driver",
                      "the " + std::string(name_of(port.fabric)) + " NIC at " + port.name() + " has no RDMA device: " +
                          (driver.empty() ? "no driver is bound to it" : "it is bound to " + driver),
                      "Load " + module + ", and see dmesg if the device does not appear. A container must be given " +
                          "the device. If this is not a compute NIC, list the compute NICs with --nics.");
}

inline Finding port_down(const NodeFacts& node, const Port& port) {
  const RdmaPort& rdma = *port.rdma;
  std::string message = "port " + std::to_string(rdma.port) + " of " + rdma.device + " is " +
                        (rdma.state.empty() ? "in a state that cannot be read" : rdma.state);
  if (!rdma.physical_state.empty()) message += " (physical state " + rdma.physical_state + ")";
  const bool awaits_manager = port.fabric == Fabric::infiniband && (rdma.state == "INIT" || rdma.state == "ARMED");
  const std::string remedy = awaits_manager ? "The link is up but not configured: check the subnet manager."
                                            : "Check the cable, the switch port and that the interface is enabled.";
  return node_finding(node, rdma.device, "port.down", message,
                      remedy + " If this is not a compute NIC, list the compute NICs with --nics.");
}

}  // namespace detail

// The first reason why the port is unusable, or null if it is usable. A fact that could not be read is not a fault.
inline std::optional<Finding> fault_of(const NodeFacts& node, const Port& port) {
  if (port.rdma == nullptr) return detail::no_driver(node, port);
  const RdmaPort& rdma = *port.rdma;
  const bool state_unknown = rdma.state.empty() && (rdma.physical_state.empty() || rdma.physical_state == "LinkUp");
  if (rdma.state != "ACTIVE" && !state_unknown) return detail::port_down(node, port);
  if (rdma.device_node == DeviceNode::missing) {
    return node_finding(node, rdma.device, "port.no-device-node",
                        rdma.device + " has no device node in /dev/infiniband");
  }
  if (rdma.device_node == DeviceNode::denied) {
    return node_finding(node, rdma.device, "port.device-node-denied",
                        "this process has no permission to open the device node of " + rdma.device);
  }
  if (port.fabric == Fabric::roce && rdma.gids && choose_gid(rdma) == nullptr) {
    return node_finding(node, rdma.device, "port.no-gid", port.label() + " has no RoCE v2 GID",
                        "Give " + (rdma.interface.empty() ? "its interface" : rdma.interface) +
                            " an IP address, in the network namespace where the job runs.");
  }
  if (node.verbs && node.verbs->error.empty() && !has(node.verbs->offers, rdma.device)) {
    return node_finding(node, rdma.device, "port.not-offered", "libibverbs does not list " + rdma.device,
                        "Install the NIC's libibverbs provider (the ibverbs-providers package), in a version that "
                        "matches the kernel's driver.");
  }
  return std::nullopt;
}

// A library fault affects every port, so it is reported once and names no port.
inline std::optional<Finding> library_fault(const NodeFacts& node) {
  if (!node.verbs || node.verbs->error.empty()) return std::nullopt;
  return node_finding(node, "", "verbs.unavailable", "no RDMA port can be used: " + node.verbs->error);
}

}  // namespace fabricgate::rdma
