// Builds a layout from the nodes' Kubernetes labels, or from groups such as NVLink cliques.
#include <set>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/switches/draft.hpp"

namespace fabricgate::workflow {
namespace {

using Keys = std::vector<std::string>;

// Families of labels in order of preference, each from the leaf upwards. Switch labels come before NVLink domains,
// which say less about the network.
std::vector<Keys> well_known_keys() {
  const std::string topograph = "fabric.topograph.run/tier-";
  const std::string nvidia = "network.topology.nvidia.com/";
  const std::string aws = "topology.k8s.aws/network-node-layer-";
  const std::string google = "cloud.google.com/gce-topology-";
  return {{topograph + "0", topograph + "1", topograph + "2", topograph + "3"},
          {nvidia + "leaf", nvidia + "block", nvidia + "spine", nvidia + "core", nvidia + "datacenter"},
          {aws + "4", aws + "3", aws + "2", aws + "1"},
          {google + "subblock", google + "block"},
          {"accelerator.topograph.run/domain"},
          {nvidia + "accelerator"},
          {"nvidia.com/gpu.clique"}};
}

std::vector<std::string> nodes_without(const NodeLabels& labels, const std::string& key) {
  std::vector<std::string> nodes;
  for (const auto& [node, own] : labels) {
    const auto found = own.find(key);
    if (found == own.end() || found->second.empty()) nodes.push_back(node);
  }
  return nodes;
}

void require_label(const NodeLabels& labels, const std::string& key) {
  const std::vector<std::string> lacking = nodes_without(labels, key);
  if (lacking.empty()) return;
  throw Error(topology_error, "the label " + key + " is missing on " + fold_hosts(lacking),
              "Label those nodes, leave them out, or name other labels with --topology-label.");
}

// Chooses the first family whose lowest label is on every node. A family whose lowest label is on only some nodes is
// not used, because a higher switch would be mistaken for the leaf.
Keys choose_keys(const NodeLabels& labels) {
  std::string partial;
  for (Keys& keys : well_known_keys()) {
    std::erase_if(keys, [&](const std::string& key) { return nodes_without(labels, key).size() == labels.size(); });
    if (keys.empty()) continue;
    const std::string lowest = keys.front();
    std::erase_if(keys, [&](const std::string& key) { return !nodes_without(labels, key).empty(); });
    if (has(keys, lowest)) return keys;
    if (partial.empty()) partial = lowest;
  }
  if (!partial.empty()) require_label(labels, partial);
  throw Error(topology_error, "no node has a well-known topology label",
              "Name the labels with --topology-label KEY, from the leaf upwards, or give a topology file.");
}

using Path = std::vector<std::string>;  // the label values of a switch and of the switches above it

// A switch is named by its label's value. A value may repeat under different parents, as rack 1 does in each row. Such
// a switch is named by its whole path.
std::map<Path, std::string> name_switches(const std::map<Path, Switch>& switches, const Keys& keys) {
  std::map<std::string, int> uses;
  for (const auto& [path, unnamed] : switches) ++uses[path.front()];
  std::map<Path, std::string> names;
  std::set<std::string> taken;
  for (const auto& [path, unnamed] : switches) {
    std::string name = uses[path.front()] == 1 ? path.front() : join(Path(path.rbegin(), path.rend()), "/");
    if (!taken.insert(name).second) name = keys[keys.size() - path.size()] + "=" + name;
    names.emplace(path, std::move(name));
  }
  return names;
}

}  // namespace

Layout layout_from_labels(const NodeLabels& labels, const std::vector<std::string>& keys) {
  const Keys used = keys.empty() ? choose_keys(labels) : keys;
  for (const std::string& key : used) {
    if (std::ranges::count(used, key) > 1) {
      throw Error(topology_error, "the label " + key + " is named twice",
                  "Name each label once, from the leaf upwards.");
    }
    require_label(labels, key);
  }
  std::map<Path, Switch> switches;
  for (const auto& [node, own] : labels) {
    Path path;
    for (auto key = used.rbegin(); key != used.rend(); ++key) {
      path.insert(path.begin(), own.at(*key));
      switches.try_emplace(path);
    }
    switches[path].nodes.push_back(node);
  }
  for (const auto& [path, name] : name_switches(switches, used)) {
    switches.at(path).name = name;
    if (path.size() > 1) switches.at(Path(path.begin() + 1, path.end())).switches.push_back(name);
  }
  Layout layout{.source = (used.size() == 1 ? "label " : "labels ") + join(used), .switches = {}};
  for (auto& [path, each] : switches) layout.switches.push_back(std::move(each));
  return layout;
}

Layout layout_from_groups(const std::map<std::string, std::string>& groups, const std::string& source) {
  std::map<std::string, std::vector<std::string>> members;
  for (const auto& [node, group] : groups) members[group].push_back(node);
  if (members.empty() || members.contains("")) {
    throw Error(
        topology_error,
        "the topology (" + source + ") has no group for " + (groups.empty() ? "any node" : fold_hosts(members[""])),
        "Leave those nodes out, or give a topology file.");
  }
  Layout layout{.source = source, .switches = {}};
  for (auto& [group, nodes] : members) layout.switches.push_back({.name = group, .nodes = std::move(nodes)});
  return layout;
}

}  // namespace fabricgate::workflow
