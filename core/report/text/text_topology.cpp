#include <fmt/format.h>

#include <tuple>

#include "fabricgate/text.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace {

struct Leaf {
  const topo::Device* device = nullptr;
  std::string text;
};

// Devices are numbered in the order of the source, to keep the matrix narrow.
std::string tag(const char* kind, const std::vector<topo::Device>& devices, const topo::Device& device) {
  return kind + std::to_string(&device - devices.data());
}

Leaf leaf_of(const char* kind, const std::vector<topo::Device>& devices, const topo::Device& device) {
  const std::string own = tag(kind, devices, device);
  std::vector<std::string> words{own};
  if (!device.address.empty()) words.push_back(device.address);
  std::ranges::copy_if(device.names, std::back_inserter(words), [&](const std::string& name) { return name != own; });
  if (!device.physical_function.empty()) words.push_back("(VF of " + device.physical_function + ")");
  if (device.c2c) words.emplace_back("(C2C to its CPU)");
  if (device.data_direct) words.emplace_back("(Data Direct)");
  return {&device, printable(join(words, "  "))};
}

std::vector<std::string> branch_of(const topo::Device& device) {
  std::vector<std::string> branch{device.numa_node ? fmt::format("NUMA node {}", *device.numa_node)
                                                   : "NUMA node not known"};
  for (const std::string& address : device.switches) branch.push_back("switch " + printable(address));
  return branch;
}

std::string tree(const TopologySummary& topology) {
  std::vector<Leaf> leaves;
  leaves.reserve(topology.gpus.size() + topology.nics.size());
  for (const topo::Device& gpu : topology.gpus) leaves.push_back(leaf_of("GPU", topology.gpus, gpu));
  for (const topo::Device& nic : topology.nics) leaves.push_back(leaf_of("NIC", topology.nics, nic));
  std::ranges::stable_sort(leaves, {},
                           [](const Leaf& leaf) { return std::tie(leaf.device->numa_node, leaf.device->switches); });
  std::string text;
  std::vector<std::string> open;
  for (const Leaf& leaf : leaves) {
    const std::vector<std::string> branch = branch_of(*leaf.device);
    for (auto depth = static_cast<std::size_t>(std::ranges::mismatch(branch, open).in1 - branch.begin());
         depth < branch.size(); ++depth) {
      text += std::string(2 * depth + 2, ' ') + branch[depth] + "\n";
    }
    text += std::string(2 * branch.size() + 2, ' ') + leaf.text + "\n";
    open = branch;
  }
  return text;
}

// A row for each NIC, since there may be four times as many of those.
std::string matrix(const TopologySummary& topology) {
  std::string text(8, ' ');
  for (const topo::Device& gpu : topology.gpus) text += fmt::format("{:>6}", tag("GPU", topology.gpus, gpu));
  for (const topo::Device& nic : topology.nics) {
    text += fmt::format("\n  {:<6}", tag("NIC", topology.nics, nic));
    for (const topo::Device& gpu : topology.gpus) {
      const auto pair = std::ranges::find_if(
          topology.pairs, [&](const DevicePair& one) { return one.gpu == gpu.id() && one.nic == nic.id(); });
      const auto path = pair == topology.pairs.end() ? std::nullopt : pair->path;
      text += fmt::format("{:>6}", path ? name_of(*path) : "?");
    }
    text += "  " + printable(nic.label());
  }
  return text + "\n";
}

std::string nearest_list(const TopologySummary& topology) {
  std::string text;
  for (const topo::Device& gpu : topology.gpus) {
    const auto found = std::ranges::find(topology.nearest, gpu.id(), &NearestNics::gpu);
    const NearestNics nearest = found == topology.nearest.end() ? NearestNics() : *found;
    std::vector<std::string> labels;
    for (const topo::Device& nic : topology.nics) {
      if (has(nearest.nics, nic.id())) labels.push_back(printable(nic.label()));
    }
    text += fmt::format("  {:<6}{}\n", tag("GPU", topology.gpus, gpu),
                        nearest.path ? fmt::format("{}  {}", name_of(*nearest.path), join(labels)) : "not known");
  }
  return text;
}

std::string level_list(const TopologySummary& topology) {
  std::string text;
  for (const auto& [level, with_gdr] : topology.levels) {
    const std::size_t pairs = with_gdr.size();
    const auto gpus = std::ranges::count_if(topology.gpus, [&](const topo::Device& gpu) {
      return std::ranges::count(with_gdr, gpu.id(), &DevicePair::gpu) != 0;
    });
    const char* note = level == topo::Path::pxb   ? "  (the default)"
                       : level == topo::Path::p2c ? "  (the default from 2.29.2)"
                                                  : "";
    text += fmt::format("  {}  {} of {}, for {} of {}{}\n", name_of(level), pairs,
                        counted(topology.gpus.size() * topology.nics.size(), "pair"), gpus,
                        counted(topology.gpus.size(), "GPU"), note);
  }
  return text;
}

}  // namespace

std::string text_topology(const TopologySummary& topology, const Palette& palette) {
  const auto heading = [&](const std::string& title) { return palette.paint(Tone::strong, title) + "\n"; };
  std::string text =
      heading(topology.source.empty() ? "Topology" : "Topology of " + printable(topology.source)) + tree(topology);
  if (topology.gpus.empty() || topology.nics.empty()) return text;
  return text + "\n" + heading("Paths") + matrix(topology) + "\n" + heading("Nearest NICs") + nearest_list(topology) +
         "\n" + heading("GPUDirect RDMA at each NCCL_NET_GDR_LEVEL") + level_list(topology);
}

}  // namespace fabricgate::report
