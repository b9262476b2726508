#include "plan/gpu_vendors.hpp"

#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/pci.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::plan {
namespace {

// A processor's own graphics and neural units have these classes too. Each is the only one of its model, and either
// sits on bus 0 or is a display controller.
bool is_gpu_card(const NodeFacts& node, const PciDevice& device) {
  constexpr std::array fpga_vendors{0x10eeU, 0x1172U};
  const std::uint32_t kind = pci::kind_of(device);
  if (!has(std::array{pci::controller_3d, pci::other_display, pci::accelerator}, kind) ||
      has(fpga_vendors, device.vendor))
    return false;
  const auto is_alike = [&](const PciDevice& other) {
    return other.vendor == device.vendor && other.device == device.device;
  };
  return std::ranges::count_if(node.pci, is_alike) > 1 ||
         (kind != pci::other_display && !device.address.starts_with("0000:00:"));
}

bool has_own_benchmark(const config::Registry& registry, const NodeFacts& node) {
  return std::ranges::any_of(registry.plugins, [&](const config::Plugin& plugin) {
    try {
      return plugin.description().benchmark && plugin.detect({node}).found;
    } catch (const Error&) {
      // The devices may be this plugin's. Selecting a fabric reports its failure.
      return true;
    }
  });
}

// Who made the node's GPUs, if it is no vendor that counts. A GPU with no PCI entry is the built-in vendor's, because
// only its driver's files can reveal such a GPU. So is a VGA card that the agent listed.
std::optional<std::string> unusable_vendor(const NodeFacts& node, const GpuVendors& vendors) {
  if (node.gpus.empty() || vendors.of(node).is_on(node) || (node.cuda && !node.cuda->devices.empty()))
    return std::nullopt;
  const PciDevice* gpu = pci::find(node, node.gpus.front());
  if (gpu == nullptr || pci::kind_of(*gpu) == pci::vga) return std::nullopt;
  const auto known = std::ranges::find_if(vendors.known, [&](const GpuVendor& vendor) { return vendor.makes(*gpu); });
  return known != vendors.known.end() ? known->name : fmt::format("PCI vendor {:04x}", gpu->vendor);
}

std::string of_hosts(std::vector<std::string> hosts, const char* preposition) {
  std::erase(hosts, "");
  return hosts.empty() ? "" : preposition + fold_hosts(hosts);
}

}  // namespace

void add_unknown_gpus(const config::Registry& registry, NodeFacts& node) {
  if (!node.gpus.empty()) return;
  std::vector<std::string> cards;
  for (const PciDevice& device : node.pci) {
    if (is_gpu_card(node, device)) cards.push_back(device.address);
  }
  if (!cards.empty() && !has_own_benchmark(registry, node)) node.gpus = std::move(cards);
}

void name_gpus(const GpuSupport& vendor, NodeFacts& node) {
  if (!node.cuda) return;
  for (CudaDevice& gpu : node.cuda->devices) {
    // A partition has a function number of its own, which the PCI bus does not list.
    const PciDevice* card = pci::find(node, pci::card_of(gpu.pci) + ".0");
    if (card == nullptr) continue;
    const auto model = vendor.models.find(fmt::format("{:04x}:{:04x}", card->vendor, card->device));
    if (model != vendor.models.end()) gpu.name = model->second;
  }
}

void require_one_gpu_vendor(const std::vector<NodeFacts>& nodes, const GpuVendors& vendors) {
  std::set<std::string> unusable;
  std::vector<std::string> hosts;
  std::map<std::string, std::vector<std::string>> hosts_by_vendor;
  for (const NodeFacts& node : nodes) {
    if (const auto name = unusable_vendor(node, vendors)) {
      unusable.insert(*name);
      hosts.push_back(node.host);
    }
    for (const GpuVendor& vendor : vendors.known) {
      if (vendors.counts(vendor) && vendor.is_on(node)) hosts_by_vendor[vendor.name].push_back(node.host);
    }
  }
  const std::string seen = "the GPUs" + of_hosts(hosts, " of ") + " are from " + join(unusable, " and ");
  if (!unusable.empty() && !vendors.chosen.empty()) {
    throw Error("setup.gpu-vendor"_id, seen + ", but " + vendors.origin + " asks for " + vendors.chosen,
                "Leave those nodes out, or name their vendor.");
  }
  if (!unusable.empty())
    throw Error("setup.gpu-vendor"_id, "unsupported GPU vendor: " + seen + ", which no plugin knows");
  if (hosts_by_vendor.size() > 1) ask_for_gpu_vendor(hosts_by_vendor);
}

void ask_for_gpu_vendor(const std::map<std::string, std::vector<std::string>>& hosts_by_vendor) {
  std::vector<std::string> parts;
  std::vector<std::string> flags;
  bool same_nodes = true;
  for (const auto& [vendor, hosts] : hosts_by_vendor) {
    parts.push_back(vendor + of_hosts(hosts, " on "));
    flags.push_back("--gpu-vendor " + vendor);
    same_nodes = same_nodes && hosts == hosts_by_vendor.begin()->second;
  }
  throw Error(
      "setup.gpu-choice"_id, "one job cannot use GPUs from several vendors: " + join(parts, "; "),
      "Choose one with " + join(flags, " or ") + (same_nodes ? "." : ", and give only the nodes that have it."));
}

}  // namespace fabricgate::plan
