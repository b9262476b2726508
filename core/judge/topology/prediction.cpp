#include "judge/topology/prediction.hpp"

#include "fabricgate/text.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::judge {

std::optional<double> predicted_gdr_share(const NodeFacts& node, const std::vector<Nic>& nics, std::string_view level) {
  constexpr auto names = spellings(topo::Path());
  const auto* const named = std::ranges::find(names, level);
  topo::Topology topology = topology_from_facts(node);
  if (named == names.end() || topology.gpus.empty() || topo::is_flat_guest(topology)) return std::nullopt;
  const auto limit = static_cast<topo::Path>(named - names.begin());

  topology.nics.insert(topology.nics.end(), topology.others.begin(), topology.others.end());
  std::erase_if(topology.nics, [&](const topo::Device& device) {
    return !device.data_direct && std::ranges::none_of(nics, [&](const Nic& nic) {
      return nic.usable && (has(device.names, nic.name) || (!nic.pci.empty() && nic.pci == device.address));
    });
  });
  double direct = 0;
  for (const topo::Device& gpu : topology.gpus) {
    const topo::Nearest nearest = topo::nearest_nics(topology, gpu);
    if (nearest.nics.empty()) return std::nullopt;
    if (topo::gets_gdr(topology, gpu, *nearest.nics.front(), limit)) ++direct;
  }
  return direct / static_cast<double>(topology.gpus.size());
}

}  // namespace fabricgate::judge
