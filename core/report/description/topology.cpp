// What `topo` found: the PCIe tree, the path between each GPU and each NIC, and which pairs get GPUDirect RDMA.
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

struct TreeLeaf {
  const topo::Device* device = nullptr;
  std::string text;
};

// A short label such as "GPU0", which keeps the matrix narrow. Devices are numbered by their position in `devices`.
std::string short_name(const char* kind, const std::vector<topo::Device>& devices, const topo::Device& device) {
  return kind + std::to_string(&device - devices.data());
}

TreeLeaf leaf_of(const char* kind, const std::vector<topo::Device>& devices, const topo::Device& device) {
  const std::string own = short_name(kind, devices, device);
  Lines words{own};
  if (!device.address.empty()) words.push_back(device.address);
  std::ranges::copy_if(device.names, std::back_inserter(words), [&](const std::string& name) { return name != own; });
  if (!device.physical_function.empty()) words.push_back("(VF of " + device.physical_function + ")");
  if (device.c2c) words.emplace_back("(C2C to its CPU)");
  if (device.data_direct) words.emplace_back("(Data Direct)");
  return {&device, join(words, "  ")};
}

Lines branch_of(const topo::Device& device) {
  Lines branch{device.numa_node ? fmt::format("NUMA node {}", *device.numa_node) : "NUMA node not known"};
  for (const std::string& address : device.switches) branch.push_back("switch " + address);
  return branch;
}

Block pcie_tree(const TopologySummary& topology) {
  std::vector<TreeLeaf> leaves;
  leaves.reserve(topology.gpus.size() + topology.nics.size());
  for (const topo::Device& gpu : topology.gpus) leaves.push_back(leaf_of("GPU", topology.gpus, gpu));
  for (const topo::Device& nic : topology.nics) leaves.push_back(leaf_of("NIC", topology.nics, nic));
  std::ranges::stable_sort(
      leaves, {}, [](const TreeLeaf& leaf) { return std::tie(leaf.device->numa_node, leaf.device->switches); });
  Block block{.title = topology.source.empty() ? "Topology" : "Topology of " + topology.source};
  Lines previous;
  for (const TreeLeaf& leaf : leaves) {
    const Lines branch = branch_of(*leaf.device);
    // The levels that this branch shares with the previous one are already printed.
    for (auto depth = static_cast<std::size_t>(std::ranges::mismatch(branch, previous).in1 - branch.begin());
         depth < branch.size(); ++depth) {
      block.verbatim.push_back(std::string(2 * depth, ' ') + branch[depth]);
    }
    block.verbatim.push_back(std::string(2 * branch.size(), ' ') + leaf.text);
    previous = branch;
  }
  return block;
}

std::string path_name(std::optional<topo::Path> path) {
  return path ? std::string(name_of(*path)) : "?";
}

// NICs are the rows, because a node may have four times as many NICs as GPUs.
Block path_matrix(const TopologySummary& topology) {
  std::map<std::pair<std::string, std::string>, std::optional<topo::Path>> paths;
  for (const DevicePair& pair : topology.pairs) paths[{pair.gpu, pair.nic}] = pair.path;
  Table table{.columns = {{""}}};
  for (const topo::Device& gpu : topology.gpus) table.columns.push_back({short_name("GPU", topology.gpus, gpu)});
  table.columns.push_back({""});
  for (const topo::Device& nic : topology.nics) {
    Lines cells{short_name("NIC", topology.nics, nic)};
    for (const topo::Device& gpu : topology.gpus) cells.push_back(path_name(paths[{gpu.id(), nic.id()}]));
    cells.push_back(nic.label());
    table.add_row(cells);
  }
  return {.kind = BlockKind::path_matrix, .title = "Paths", .table = table};
}

Block nearest_nics(const TopologySummary& topology) {
  Table table{.columns = {{"GPU"}, {"Path"}, {"NICs"}}};
  for (const topo::Device& gpu : topology.gpus) {
    const auto nearest = std::ranges::find(topology.nearest, gpu.id(), &NearestNics::gpu);
    const bool known = nearest != topology.nearest.end() && nearest->path;
    Lines labels;
    for (const topo::Device& nic : topology.nics) {
      if (known && has(nearest->nics, nic.id())) labels.push_back(nic.label());
    }
    table.add_row(
        {short_name("GPU", topology.gpus, gpu), known ? path_name(nearest->path) : "not known", join(labels)});
  }
  return {.kind = BlockKind::nearest_nics, .title = "Nearest NICs", .table = table};
}

Block gdr_levels(const TopologySummary& topology) {
  Block block{.title = "GPUDirect RDMA at each NCCL_NET_GDR_LEVEL"};
  for (const auto& [level, pairs] : topology.levels) {
    std::set<std::string> gpus;
    for (const DevicePair& pair : pairs) gpus.insert(pair.gpu);
    const char* note = level == topo::Path::pxb   ? "  (the default)"
                       : level == topo::Path::p2c ? "  (the default from 2.29.2)"
                                                  : "";
    block.lines.push_back(fmt::format("{}  {} of {}, for {} of {}{}", name_of(level), pairs.size(),
                                      counted(topology.gpus.size() * topology.nics.size(), "pair"), gpus.size(),
                                      counted(topology.gpus.size(), "GPU"), note));
  }
  return block;
}

// Lists the GPU-to-NIC paths of a stored result that has the paths but not the devices.
Block pair_list(const TopologySummary& topology) {
  Block block{.kind = BlockKind::list, .title = "GPU, NIC and the path between them"};
  for (const DevicePair& pair : topology.pairs)
    block.lines.push_back(pair.gpu + "  " + pair.nic + "  " + path_name(pair.path));
  return block;
}

}  // namespace

Section describe_topology(const TopologySummary& topology) {
  Section section{"topology", "PCIe topology", {pcie_tree(topology)}};
  if (!topology.gpus.empty() && !topology.nics.empty()) {
    section.blocks.insert(section.blocks.end(), {path_matrix(topology), nearest_nics(topology), gdr_levels(topology)});
  } else if (!topology.pairs.empty()) {
    section.blocks.push_back(pair_list(topology));
  }
  return section;
}

}  // namespace fabricgate::report
