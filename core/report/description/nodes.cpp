// What `detect` and `doctor` found on the nodes.
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

Block describe_node_set(const CheckedNodes& set) {
  const bool unnamed = set.nodes.empty() || set.nodes.front().empty();
  Block block{.kind = BlockKind::node_set,
              .fields = {{"Nodes", {unnamed ? counted(set.nodes.size(), "node") : fold_hosts(set.nodes)}}}};
  if (set.platform) block.fields.push_back({"Platform", {*set.platform}});
  if (set.capture_file) block.fields.push_back({"Saved", {*set.capture_file}});
  for (const FabricSummary& fabric : set.fabrics)
    block.fields.push_back({fabric.class_, {(fabric.name ? *fabric.name + ": " : "") + fabric.reason}});
  block.fields.push_back({"Checked", {list_or_nothing(set.checked)}});
  return block;
}

// Names a set of NICs compactly, as in "mlx5_[0-1] of gpu[01-04]".
std::string name_nics(const std::vector<const NicSettings*>& nics) {
  std::set<std::string> nodes;
  std::set<std::string> devices;
  for (const NicSettings* nic : nics) {
    if (!nic->node.empty()) nodes.insert(nic->node);
    devices.insert(nic->device);
  }
  return fold_hosts({devices.begin(), devices.end()}) +
         (nodes.empty() ? "" : " of " + fold_hosts({nodes.begin(), nodes.end()}));
}

}  // namespace

std::string inventory_headline(const Inventory& inventory) {
  Lines names;
  for (const auto& [fabric_class, name] : inventory.selected) {
    if (name) names.push_back(*name);
  }
  return names.empty() ? "no fabric was selected" : "selected " + join(names, " and ");
}

Section describe_inventory(const Inventory& inventory) {
  Block selected{.kind = BlockKind::selected_fabrics};
  for (const auto& [fabric_class, name] : inventory.selected) {
    const std::string origin = value_of(inventory.selected_by, fabric_class);
    const std::string choice = name.value_or("none") + (name && !origin.empty() ? ", from " + origin : "");
    selected.fields.push_back({fabric_class, {choice}, FieldStyle::key});
  }
  Table table{.columns = {{"Plugin"}, {"Hardware"}, {"Reason"}}};
  for (const PluginDetection& plugin : inventory.plugins) {
    Lines& notes = table.add_row({plugin.name, plugin.found ? "found" : "not found", plugin.reason}).notes;
    if (plugin.found && !plugin.devices.empty()) notes.push_back("devices: " + join(plugin.devices));
    for (const LeftOut& port : plugin.left_out) notes.push_back("left out: " + port.name + ": " + port.reason);
  }
  return {"fabrics", "Fabrics", {selected, {.kind = BlockKind::detected_fabrics, .table = table}}};
}

Section describe_readiness(const Readiness& readiness) {
  Section section{"readiness", "What was checked"};
  std::ranges::transform(readiness.node_sets, std::back_inserter(section.blocks), describe_node_set);
  if (!section.blocks.empty() || readiness.nics.empty()) return section;
  // Older results have no `node_sets` field, so their nodes are known only from the list of NICs.
  std::vector<const NicSettings*> nics;
  nics.reserve(readiness.nics.size());
  for (const NicSettings& nic : readiness.nics) nics.push_back(&nic);
  section.blocks.push_back({.kind = BlockKind::node_set, .fields = {{"NICs", {name_nics(nics)}}}});
  return section;
}

Section describe_nic_settings(const std::vector<NicSettings>& nics) {
  constexpr std::size_t most_values = 8;
  std::map<std::string, std::map<std::string, std::vector<const NicSettings*>>> by_setting;
  for (const NicSettings& nic : nics) {
    for (const auto& [setting, value] : nic.settings) by_setting[setting][value].push_back(&nic);
  }
  if (by_setting.empty()) return {};
  Table table{.columns = {{"Setting"}, {"Value"}, {"NICs", true}, {"Among"}}};
  for (const auto& [setting, by_value] : by_setting) {
    std::size_t count = 0;
    for (const auto& [value, with_value] : by_value) {
      if (++count <= most_values)
        table.add_row({setting, value, std::to_string(with_value.size()), name_nics(with_value)});
    }
    if (count > most_values) table.add_row({setting, "and " + counted(count - most_values, "other value"), "", ""});
  }
  return {"settings", "NIC settings", {{.table = table}}};
}

}  // namespace fabricgate::report
