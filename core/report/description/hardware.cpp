// The nodes' inventory. Nodes that are alike are described once, and the others by how they differ.
#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

// Something that a node has, such as a kind of NIC or a version.
struct HardwareItem {
  std::string what;  // without a count or names, so that it can be compared between nodes
  std::string text;
  auto operator<=>(const HardwareItem&) const = default;
};

struct HardwareTrait {
  std::string label;
  bool is_list = false;  // each item needs a line of its own
  std::vector<HardwareItem> items;
  auto operator<=>(const HardwareTrait&) const = default;
};

// Nodes with the same traits. Every kind has the same labels, in the same order.
struct NodeKind {
  std::vector<HardwareTrait> traits;
  Lines nodes;
};

std::string shown_name(const NodeInventory& node) {
  return node.name.empty() ? "this node" : node.name;
}

std::string nic_name(const NicInventory& nic) {
  return nic.port == 1 ? nic.name : fmt::format("{}:{}", nic.name, nic.port);
}

std::string nic_words(const NicInventory& nic) {
  Lines words{nic.model.empty() ? "NIC" : nic.model};
  if (nic.rate_gbps) words.front() += " at " + format_figure(*nic.rate_gbps) + " Gb/s";
  if (!nic.usable) words.emplace_back("not usable");
  if (!nic.pcie.empty()) words.push_back("PCIe " + nic.pcie);
  if (!nic.firmware.empty()) words.push_back("firmware " + nic.firmware);
  return join(words);
}

// NICs are named only where they differ within the node, because like nodes may name them differently.
HardwareTrait nic_trait(const NodeInventory& node) {
  std::map<std::string, Lines> nics_by_words;
  for (const NicInventory& nic : node.nics) nics_by_words[nic_words(nic)].push_back(nic_name(nic));
  HardwareTrait trait{.label = "NICs", .is_list = true};
  for (const auto& [words, nics] : nics_by_words) {
    trait.items.push_back({words, nics_by_words.size() == 1 ? fmt::format("{} x {}", nics.size(), words)
                                                            : fold_hosts(nics) + ": " + words});
  }
  return trait;
}

HardwareTrait settings_trait(const NodeInventory& node) {
  std::map<std::string, Lines> nics_by_setting;
  for (const NicInventory& nic : node.nics) {
    for (const auto& [name, value] : nic.settings)
      nics_by_setting[fmt::format("{} {}", name, value)].push_back(nic_name(nic));
  }
  HardwareTrait trait{.label = "Settings"};
  for (const auto& [setting, nics] : nics_by_setting)
    trait.items.push_back({setting, nics.size() == node.nics.size() ? setting : setting + " on " + fold_hosts(nics)});
  return trait;
}

std::vector<HardwareTrait> hardware_traits(const NodeInventory& node) {
  HardwareTrait product{.label = "Product"};
  if (!node.product.empty()) product.items.push_back({node.product, node.product});
  HardwareTrait gpus{.label = "GPUs"};
  if (node.gpus != 0)
    gpus.items.push_back(
        {node.gpu_model, fmt::format("{} x {}", node.gpus, node.gpu_model.empty() ? "GPU" : node.gpu_model)});
  HardwareTrait versions{.label = "Versions"};
  for (const auto& [name, version] : node.versions) {
    const std::string text = fmt::format("{} {}", name, version);
    versions.items.push_back({text, text});
  }
  return {product, gpus, nic_trait(node), settings_trait(node), versions};
}

// The most common kind comes first.
std::vector<NodeKind> kinds_of_node(const std::vector<NodeInventory>& nodes) {
  std::vector<NodeKind> kinds;
  std::map<std::vector<HardwareTrait>, std::size_t> places;
  for (const NodeInventory& node : nodes) {
    const auto [place, is_new] = places.try_emplace(hardware_traits(node), kinds.size());
    if (is_new) kinds.push_back({.traits = place->first});
    kinds[place->second].nodes.push_back(shown_name(node));
  }
  std::ranges::stable_sort(kinds, std::greater(), [](const NodeKind& kind) { return kind.nodes.size(); });
  return kinds;
}

// The texts of the items that `other` does not have.
Lines items_beyond(const HardwareTrait& trait, const HardwareTrait& other) {
  Lines texts;
  for (const HardwareItem& item : trait.items) {
    if (std::ranges::count(other.items, item.what, &HardwareItem::what) == 0) texts.push_back(item.text);
  }
  return texts;
}

// What sets `trait` apart from `other`. If it only has less, or another count, that takes all of its items.
std::string contrast(const HardwareTrait& trait, const HardwareTrait& other) {
  Lines texts = items_beyond(trait, other);
  if (texts.empty()) texts = items_beyond(trait, {});
  return texts.empty() ? "none found" : join(texts, "; ");
}

Block usual_hardware(const NodeKind& kind, std::size_t all_nodes) {
  Block block{.title = "Hardware"};
  if (all_nodes > 1) {
    block.title += kind.nodes.size() == all_nodes ? fmt::format(" of all {} nodes", all_nodes)
                                                  : fmt::format(" of {} of the {} nodes", kind.nodes.size(), all_nodes);
    block.subtitle = fold_hosts(kind.nodes);
  }
  for (const HardwareTrait& trait : kind.traits) {
    const Lines texts = items_beyond(trait, {});
    if (!texts.empty()) block.fields.push_back({trait.label, trait.is_list ? texts : Lines{join(texts, "; ")}});
  }
  return block;
}

// The rarest kinds come first, because a fault is more likely there.
Block unusual_hardware(const std::vector<NodeKind>& kinds, const Detail& detail) {
  const std::size_t most_kinds = detail.extended ? 32 : 6;
  const NodeKind& usual = kinds.front();
  std::vector<NodeKind> others(kinds.begin() + 1, kinds.end());
  std::ranges::stable_sort(others, {}, [](const NodeKind& kind) { return kind.nodes.size(); });
  Table table{.columns = {{"Nodes"}, {"What"}, {"On these nodes"}, {"Usual"}}};
  Lines lines;
  Lines left_out;
  for (std::size_t place = 0; place < others.size(); ++place) {
    const NodeKind& kind = others[place];
    if (place >= most_kinds) {
      left_out.insert(left_out.end(), kind.nodes.begin(), kind.nodes.end());
      continue;
    }
    const std::string nodes = fold_hosts(kind.nodes);
    for (std::size_t index = 0; index < kind.traits.size(); ++index) {
      const HardwareTrait& own = kind.traits[index];
      if (own == usual.traits[index]) continue;
      const std::string has = contrast(own, usual.traits[index]);
      table.add_row({nodes, own.label, has, contrast(usual.traits[index], own)});
      lines.push_back(fmt::format("{}  {}: {}", nodes, own.label, has));
    }
  }
  if (!left_out.empty()) {
    table.omitted = fmt::format("and {}: {}; --format json lists them all", counted(left_out.size(), "more node"),
                                fold_hosts(left_out));
    lines.push_back(table.omitted);
  }
  Block block{.title = "Nodes that differ"};
  if (detail.extended) {
    block.table = std::move(table);
  } else {
    block.lines = std::move(lines);
  }
  return block;
}

std::string or_dash(const std::string& text) {
  return text.empty() ? "-" : text;
}

// Several nodes share a row, to keep the table of a large fleet short.
Block node_serials(const std::vector<NodeInventory>& nodes) {
  Block block{.title = "Serial numbers"};
  if (std::ranges::all_of(nodes, [](const NodeInventory& node) { return node.serial.empty(); })) {
    block.lines = {"No node's serial number could be read. Reading it needs root, and some firmware has none."};
    return block;
  }
  const std::size_t across = std::min<std::size_t>(nodes.size(), 4);
  for (std::size_t pair = 0; pair < across; ++pair)
    block.table.columns.insert(block.table.columns.end(), {{"Node"}, {"Serial number"}});
  for (std::size_t first = 0; first < nodes.size(); first += across) {
    Lines cells;
    for (std::size_t index = first; index < std::min(first + across, nodes.size()); ++index)
      cells.insert(cells.end(), {shown_name(nodes[index]), or_dash(nodes[index].serial)});
    cells.resize(2 * across);
    block.table.add_row(cells);
  }
  return block;
}

Block nic_identities(const std::vector<NodeInventory>& nodes) {
  constexpr std::size_t most_rows = 32;
  Table table{.columns = {{"Node"}, {"NIC"}, {"PCI"}, {"Serial number"}, {"GUID or MAC"}, {"Switch port"}}};
  for (const NodeInventory& node : nodes) {
    for (const NicInventory& nic : node.nics) {
      if (nic.serial.empty() && nic.guid.empty() && nic.switch_port.empty()) continue;
      if (table.rows.size() == most_rows)
        return {
            .lines = {"`--format json` gives each NIC's serial number, GUID and switch port, where they were read."}};
      table.add_row({shown_name(node), nic_name(nic), or_dash(nic.pci), or_dash(nic.serial), or_dash(nic.guid),
                     or_dash(nic.switch_port)});
    }
  }
  return table.rows.empty() ? Block() : Block{.title = "NICs and their switch ports", .table = table};
}

}  // namespace

Section describe_hardware(const std::vector<NodeInventory>& nodes, const Detail& detail) {
  Section section{"hardware", "Inventory"};
  if (nodes.empty()) return section;
  const std::vector<NodeKind> kinds = kinds_of_node(nodes);
  section.blocks.push_back(usual_hardware(kinds.front(), nodes.size()));
  if (kinds.size() > 1) section.blocks.push_back(unusual_hardware(kinds, detail));
  if (!detail.extended) return section;
  section.blocks.push_back(node_serials(nodes));
  if (Block nics = nic_identities(nodes); !nics.lines.empty() || !nics.table.rows.empty())
    section.blocks.push_back(std::move(nics));
  return section;
}

}  // namespace fabricgate::report
