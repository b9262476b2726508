// Complete detection for a fabric whose NICs are identified by PCI ids and have no RDMA device.
#pragma once

#include <cmath>

#include "fabricgate/interfaces.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/pci.hpp"

namespace fabricgate {

struct PciId {
  std::uint32_t vendor = 0;
  std::uint32_t device = 0;
  bool operator==(const PciId&) const = default;
};

namespace detail {

struct PciNic {
  const PciDevice* function = nullptr;
  const NetInterface* interface = nullptr;  // null if not visible, as may happen in a container
  std::string name() const { return interface != nullptr ? interface->name : function->address; }
  bool is_named(const std::string& given) const {
    const std::string word = lower(trim(given));
    return word == lower(name()) || word == lower(name()) + ":1" || word == function->address;
  }
};

// A VF shares its PF's port, so it counts only if the PF is not visible.
inline std::vector<PciNic> find_pci_nics(const NodeFacts& node, const std::vector<PciId>& ids) {
  std::vector<PciNic> nics;
  for (const PciDevice& function : node.pci) {
    if (!has(ids, PciId{function.vendor, function.device}) || !function.physical_function.empty()) continue;
    const auto interface = std::ranges::find(node.interfaces, function.address, &NetInterface::pci);
    nics.push_back({&function, interface == node.interfaces.end() ? nullptr : &*interface});
  }
  return nics;
}

inline void add_pci_nic(const NodeFacts& node, const PciNic& found, Detection& detection) {
  Nic nic{.name = found.name(), .pci = found.function->address};
  if (found.interface != nullptr) {
    nic.interface = found.interface->name;
    if (!found.interface->addresses.empty()) nic.address = found.interface->addresses.front();
  }
  if (found.function->driver.empty() && found.interface == nullptr) {
    nic.usable = false;
    detection.findings.push_back(node_finding(node, nic.name, "nic.no-driver", nic.name + " has no driver"));
  } else if (found.interface != nullptr && !found.interface->up) {
    nic.usable = false;
    detection.findings.push_back(node_finding(node, nic.name, "port.down", nic.name + " is down"));
  }
  detection.nics.push_back(std::move(nic));
}

// Each NIC counts at the best rate of any, so that a slow or dead link does not lower the floor.
inline void add_pci_line_rate(const NodeFacts& node, const std::vector<PciNic>& nics, Detection& detection) {
  constexpr double guessed_gbps = 100;
  double best = 0;
  for (const PciNic& nic : nics) {
    if (nic.interface != nullptr) best = std::max(best, nic.interface->rate_gbps.value_or(0));
  }
  const double port = best > 0 ? best : guessed_gbps;
  double payload = 0;
  bool capped = false;
  for (const PciNic& nic : nics) {
    const double slot = pci::slot_gbps(node, *nic.function).value_or(HUGE_VAL);
    capped = capped || slot < port;
    detection.weight_gbps += std::min(port, slot);
    payload += std::min(port, slot * pci::payload_share);
  }
  if (best == 0) {
    detection.line_rate_basis = "no NIC is up and reports its rate";
    return;
  }
  detection.line_rate_gbps = detection.weight_gbps;
  detection.payload_gbps = payload;
  detection.line_rate_basis = std::to_string(nics.size()) + " x " + std::to_string(std::lround(best)) + " Gb/s" +
                              (capped ? ", capped by PCIe" : "");
}

}  // namespace detail

// Detects a fabric by the PCI ids of its NICs. The fabric is found if the node has such a NIC, and each unusable NIC is
// an error. The user can choose NICs by interface name or PCI address. `noun` names the NIC in messages, as in "Acme
// NIC".
inline Detection detect_pci_nics(const DetectRequest& request, const std::string& noun, const std::vector<PciId>& ids) {
  const std::vector<detail::PciNic> all = detail::find_pci_nics(request.node, ids);
  if (all.empty()) return {.reason = "the node has no " + noun};
  Detection detection;
  std::vector<detail::PciNic> chosen;
  std::vector<std::string> known;
  for (const detail::PciNic& nic : all) {
    known.push_back(nic.name());
    const auto names_it = [&](const std::string& name) { return nic.is_named(name); };
    if (request.nics.empty() || std::ranges::any_of(request.nics, names_it)) {
      chosen.push_back(nic);
      detail::add_pci_nic(request.node, nic, detection);
    } else {
      detection.left_out.push_back({nic.name(), "it is not among the NICs that were named"});
    }
  }
  if (chosen.empty()) {
    detection.reason = "no " + noun + " matches the names given; the node has " + join(known);
    return detection;
  }
  for (const std::string& name : request.nics) {
    if (std::ranges::any_of(all, [&](const detail::PciNic& nic) { return nic.is_named(name); })) continue;
    detection.findings.push_back(node_finding(request.node, name, "nic.unknown",
                                              "the node has no " + noun + " named " + name,
                                              "Correct --nics or the recipe. The node has " + join(known) + "."));
  }
  detection.found = true;
  detection.reason = counted(chosen.size(), noun);
  detail::add_pci_line_rate(request.node, chosen, detection);
  return detection;
}

// For a plugin's samples: a node with one healthy 200 Gb/s NIC for each of up to nine interfaces.
inline NodeFacts sample_pci_node(PciId id, const std::string& driver, const std::vector<std::string>& interfaces) {
  NodeFacts node{.host = "gpu01", .architecture = "x86_64", .captured = true};
  for (const std::string& name : interfaces) {
    const std::string address = "0000:0" + std::to_string(node.pci.size() + 1) + ":00.0";
    node.pci.push_back({.address = address,
                        .vendor = id.vendor,
                        .device = id.device,
                        .class_code = pci::ethernet << 8U,
                        .driver = driver,
                        .max_link_gts = 16,
                        .max_link_width = 16});
    node.interfaces.push_back({.name = name, .pci = address, .up = true, .rate_gbps = 200});
  }
  return node;
}

}  // namespace fabricgate
