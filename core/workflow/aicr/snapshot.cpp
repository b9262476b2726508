#include "workflow/aicr/snapshot.hpp"

#include <set>

#include "base/finding_id.hpp"
#include "base/text/yaml_file.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow {
namespace {

struct Snapshot {
  NodeFacts node;  // a snapshot describes one group of identical nodes
  std::vector<LeftOut> other_traffic;
  std::set<std::string> label_keys;
};

std::string text_at(const Yaml& place) {
  return place ? std::string(trim(place.text())) : "";
}

std::optional<Yaml> find_entry(const Yaml& list, const std::string& key, const std::string& name) {
  for (const Yaml& entry : list.items()) {
    if (lower(text_at(entry[key])) == lower(name)) return entry;
  }
  return std::nullopt;
}

void read_network(const Yaml& subtypes, Snapshot& snapshot) {
  std::string link_layer = "Unknown";
  if (const auto identity = find_entry(subtypes, "subtype", "identity")) {
    for (const char* known : {"Ethernet", "InfiniBand"}) {
      if (lower(text_at((*identity)["context"]["linkType"])) == lower(known)) link_layer = known;
    }
    if (const std::string group = text_at((*identity)["context"]["identifier"]); !group.empty())
      snapshot.node.host = group;
  }
  // An Ethernet NIC counts as RoCE only if the snapshot shows RDMA.
  const auto capabilities = find_entry(subtypes, "subtype", "capabilities");
  const std::string rdma = capabilities ? lower(text_at((*capabilities)["data"]["rdma"])) : "";
  const auto functions = find_entry(subtypes, "subtype", "pfs");
  for (const Yaml& item : functions ? (*functions)["items"].items() : std::vector<Yaml>()) {
    const std::string address = lower(text_at(item["context"]["pciAddress"]));
    const std::string device = text_at(item["context"]["rdmaDevice"]);
    const std::string name = device.empty() ? address : device;
    if (name.empty() || rdma == "false" || (device.empty() && rdma != "true")) continue;
    if (lower(text_at(item["data"]["traffic"])) == "north-south") {
      snapshot.other_traffic.push_back({name, "the snapshot marks it as north-south"});
      continue;
    }
    // A snapshot has no port state. Assume ACTIVE, so that no port is reported as down.
    snapshot.node.ports.push_back({.device = name,
                                   .pci = address,
                                   .model = text_at(item["context"]["deviceID"]),
                                   .link_layer = link_layer,
                                   .state = "ACTIVE",
                                   .interface = text_at(item["context"]["networkInterface"])});
  }
}

void read_labels(const Yaml& subtypes, Snapshot& snapshot) {
  const auto labels = find_entry(subtypes, "subtype", "label");
  if (!labels) return;
  for (const Yaml& item : (*labels)["items"].items()) snapshot.label_keys.insert(text_at(item["context"]["key"]));
  for (const auto& [key, value] : (*labels)["data"].entries()) snapshot.label_keys.insert(key);
}

Snapshot read_snapshot(const std::string& path) {
  const Yaml root = Yaml::load(path, "input.snapshot"_id);
  if (text_at(root["kind"]) != "Snapshot") root.refuse("this is not an AICR snapshot: its kind must be Snapshot");
  Snapshot snapshot{.node = {.host = "the snapshot's nodes", .captured = true}};
  if (const auto network = find_entry(root["measurements"], "type", "NetworkTopology"))
    read_network((*network)["subtypes"], snapshot);
  if (const auto nodes = find_entry(root["measurements"], "type", "NodeTopology"))
    read_labels((*nodes)["subtypes"], snapshot);
  return snapshot;
}

// Corrects a plugin's detection result. Detection assumes that a node's facts are complete, but a snapshot holds only
// some of them.
void review(const Snapshot& snapshot, const Description& plugin, PluginDetection& sighting) {
  if (sighting.found && !plugin.fallback) {
    std::ranges::copy(snapshot.other_traffic, std::back_inserter(sighting.left_out));
    return;
  }
  sighting = {.name = sighting.name,
              .class_ = sighting.class_,
              .reason = plugin.fallback ? "a snapshot cannot show that there is no other fabric"
                                        : "the snapshot does not show it"};
  for (const Resource& resource : plugin.resources) {
    // A label with several values is listed as KEY.VALUE.
    const auto is_its_label = [&](const std::string& key) {
      return (key + ".").starts_with(resource.node_label + ".");
    };
    if (resource.node_label.empty() || std::ranges::none_of(snapshot.label_keys, is_its_label)) continue;
    sighting.found = true;
    sighting.reason = "nodes have the label " + resource.node_label;
  }
}

void add_snapshot_gap(Result& result, const std::string& message) {
  result.add({{.id = "snapshot.silent"_id, .severity = Severity::warning, .message = message}});
  result.record(Verdict::inconclusive);
}

void choose_fabric_of_class(const plan::Request& request, const std::string& fabric_class, Inventory& inventory,
                            Result& result) {
  std::vector<std::string> shown;
  for (const PluginDetection& sighting : inventory.plugins) {
    if (sighting.class_ == fabric_class && sighting.found) shown.push_back(sighting.name);
  }
  const Check* known = check_for(fabric_class, Engine::nccl);
  const Choice choice = request.choices.for_check(known != nullptr ? *known : Check{.fabric_class = fabric_class});
  std::optional<std::string>& selected = inventory.selected[fabric_class];
  if (choice.plugin != nullptr) {
    const std::string& named = choice.plugin->name();
    selected = has(shown, named) || choice.plugin->description().fallback ? std::optional(named) : std::nullopt;
    const std::string asked = choice.origin + " asks for " + named;
    if (!selected && shown.empty())
      add_snapshot_gap(result, asked + ", which the snapshot neither shows nor rules out");
    if (!selected && !shown.empty()) {
      result.add({{.id = "fabric.absent"_id,
                   .message = asked + ", and the snapshot shows " + join(shown),
                   .remedy = "Name the fabric that the nodes have, or leave it to detection with --fabric auto."}});
    }
  } else {
    if (!selected || !has(shown, *selected)) selected = shown.size() == 1 ? std::optional(shown.front()) : std::nullopt;
    if (!selected && fabric_class == default_nccl_check().fabric_class)
      add_snapshot_gap(
          result,
          "the snapshot lists no RDMA NIC of a known link type, so it does not show which network the nodes have");
  }
  inventory.selected_by.erase(fabric_class);
  if (selected) inventory.selected_by[fabric_class] = choice.origin;
}

}  // namespace

Document detect_in_snapshot(const plan::Request& request, const std::string& path) {
  Result result;
  const Snapshot snapshot = read_snapshot(path);
  Result as_if_complete;
  Inventory inventory = take_inventory(request, snapshot.node, as_if_complete);
  std::erase_if(as_if_complete.findings, [&](const Finding& finding) {
    return finding.id == "fabric.absent"_id || (snapshot.node.ports.empty() && finding.id != "plugin.skipped"_id);
  });
  result.add(as_if_complete.findings);
  for (PluginDetection& sighting : inventory.plugins)
    review(snapshot, request.registry.find(sighting.name, path).description(), sighting);
  for (const auto& [fabric_class, name] : inventory.selected)
    choose_fabric_of_class(request, fabric_class, inventory, result);
  result.add({{.id = "snapshot.limits"_id,
               .severity = Severity::info,
               .message = "a snapshot describes the NICs of one hardware group. It shows no port's state, rate or GID, "
                          "no device node, and no NIC that its collector does not know"}});
  result.record(Verdict::pass);
  return {.result = result, .inventory = inventory};
}

}  // namespace fabricgate::workflow
