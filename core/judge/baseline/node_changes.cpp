// Compares the nodes of a cluster with those that its baseline lists.
#include <set>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/baseline/baseline.hpp"

namespace fabricgate::judge {
namespace {

// By label. A value that could not be read is empty.
using Traits = std::map<std::string, std::string>;

Traits traits_of_node(const NodeInventory& node) {
  Traits traits{{"product", node.product},
                {"serial number", node.serial},
                {"GPU count", std::to_string(node.gpus)},
                {"GPU model", node.gpu_model.starts_with(NodeInventory::unnamed_gpu) ? "" : node.gpu_model}};
  for (const auto& [name, version] : node.versions) traits[name + " version"] = version;
  return traits;
}

Traits traits_of_nic(const NicInventory& nic) {
  Traits traits = nic.settings;
  traits.insert({{"name", nic.name},
                 {"PCI address", nic.pci},
                 {"model", nic.model},
                 {"firmware", nic.firmware},
                 {"link", nic.usable ? "usable" : "unusable"},
                 // A link that is down still states a rate, which means nothing.
                 {"rate", nic.usable && nic.rate_gbps ? fmt::format("{:g} Gb/s", *nic.rate_gbps) : ""},
                 {"PCIe link", nic.pcie},
                 {"serial number", nic.serial},
                 {"GUID", nic.guid},
                 {"switch port", nic.switch_port}});
  return traits;
}

std::vector<std::string> changed_traits(const Traits& before, const Traits& now) {
  std::vector<std::string> changed;
  for (const auto& [label, value] : now) {
    const auto old = before.find(label);
    if (old != before.end() && !old->second.empty() && !value.empty() && old->second != value)
      changed.push_back(fmt::format("{} changed from {} to {}", label, old->second, value));
  }
  return changed;
}

using NicList = std::vector<const NicInventory*>;
using NicsByChange = std::map<std::string, std::set<std::string>>;

// Compares the ports that have the same key, and takes them out of both lists.
template <class KeyOf>
void compare_paired_nics(NicList& before, NicList& now, KeyOf key_of, NicsByChange& changes) {
  std::multimap<std::pair<std::string, int>, const NicInventory*> unpaired;
  for (const NicInventory* nic : before) unpaired.emplace(std::pair(key_of(*nic), nic->port), nic);
  NicList left;
  for (const NicInventory* nic : now) {
    const auto old = unpaired.find({key_of(*nic), nic->port});
    if (old == unpaired.end() || old->first.first.empty()) {
      left.push_back(nic);
      continue;
    }
    for (const std::string& change : changed_traits(traits_of_nic(*old->second), traits_of_nic(*nic)))
      changes[change].insert(nic->name);
    unpaired.erase(old);
  }
  now = std::move(left);
  before.clear();
  for (const auto& [key, nic] : unpaired) before.push_back(nic);
}

// When a NIC disappears, those after it get other names. So a NIC is known by its slot, and only then by its name.
NicsByChange changed_nics(const NodeInventory& old_node, const NodeInventory& node) {
  NicList before;
  NicList now;
  for (const NicInventory& nic : old_node.nics) before.push_back(&nic);
  for (const NicInventory& nic : node.nics) now.push_back(&nic);
  NicsByChange changes;
  compare_paired_nics(before, now, [](const NicInventory& nic) { return nic.pci + " " + nic.name; }, changes);
  compare_paired_nics(before, now, [](const NicInventory& nic) { return nic.pci; }, changes);
  compare_paired_nics(before, now, [](const NicInventory& nic) { return nic.name; }, changes);
  for (const NicInventory* nic : before)
    changes["in the baseline, but not among the compute NICs now"].insert(nic->name);
  for (const NicInventory* nic : now) changes["a compute NIC that the baseline does not have"].insert(nic->name);
  return changes;
}

// Each change is a finding of its own, so that the report can list together the nodes that share it.
void add_node_changes(const NodeInventory& before, const NodeInventory& now, std::vector<Finding>& findings) {
  const auto add = [&](const std::string& message, std::optional<std::string> device) {
    findings.push_back({.id = "baseline.node-changed"_id,
                        .severity = Severity::info,
                        .node = now.name,
                        .device = std::move(device),
                        .message = message});
  };
  for (const std::string& change : changed_traits(traits_of_node(before), traits_of_node(now)))
    add(change, std::nullopt);
  for (const auto& [change, nics] : changed_nics(before, now)) {
    if (nics.size() == 1) {
      add(change, *nics.begin());
    } else {
      add(fold_hosts({nics.begin(), nics.end()}, nics.size()) + ": " + change, std::nullopt);
    }
  }
}

}  // namespace

std::vector<Finding> compare_nodes(const Baseline& baseline, const std::vector<NodeInventory>& now) {
  if (baseline.nodes.empty() || now.empty()) return {};
  std::map<std::string, const NodeInventory*> known;
  for (const NodeInventory& node : baseline.nodes) known[node.name] = &node;
  std::vector<Finding> findings;
  std::set<std::string> seen;
  for (const NodeInventory& node : now) {
    if (!seen.insert(node.name).second) continue;
    if (known.contains(node.name)) {
      add_node_changes(*known.at(node.name), node, findings);
    } else {
      findings.push_back({.id = "baseline.node-new"_id,
                          .severity = Severity::info,
                          .node = node.name,
                          .message = "not in the baseline, so its hardware and versions were not compared"});
    }
  }
  for (const auto& [name, node] : known) {
    if (seen.contains(name)) continue;
    findings.push_back({.id = "baseline.node-missing"_id,
                        .severity = Severity::info,
                        .node = name,
                        .message = "in the baseline, but not among the nodes that were read now"});
  }
  return findings;
}

}  // namespace fabricgate::judge
