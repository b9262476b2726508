#include "cluster/kubernetes/fabric_offers.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {

std::vector<Resource> FabricOffers::declared_by(const config::Plugin& plugin) const {
  std::vector<Resource> resources = plugin.description().resources;
  if (placement.resources)
    std::erase_if(resources, [](const Resource& one) { return one.kind != ResourceKind::domain; });
  return resources;
}

PodAdditions FabricOffers::additions(const Node& node, const config::Plugin& plugin) const {
  PodAdditions added;
  if (plugin.adds_to_pods()) {
    const auto gpus = find_gpus(node, vendor, placement.gpu_kind);
    PodRequest request{.requested = &plugin == choice.plugin,
                       .labels = node.labels,
                       .gpus = gpus && choice.engine == Engine::nccl ? gpus->devices : 0,
                       .parameters = choice.parameters};
    for (const auto& [name, count] : node.allocatable) {
      if (count > 0) request.resources.push_back(name);
    }
    added = plugin.pod_additions(request);
  }
  if (placement.resources) added.resources.clear();
  const std::vector<Resource> declared = declared_by(plugin);
  added.resources.insert(added.resources.begin(), declared.begin(), declared.end());
  return added;
}

std::vector<std::string> FabricOffers::find_lacking(const Node& node, const config::Plugin& plugin) const {
  const PodAdditions added = additions(node, plugin);
  if (added.found == false) return {added.reason};
  std::vector<std::string> reasons;
  for (const Resource& resource : added.resources) {
    if (find_offers(cluster, node, resource).empty()) reasons.push_back(describe_missing(cluster, node, resource));
  }
  return reasons;
}

Plugins FabricOffers::on(const Node& node, const std::string& fabric_class) const {
  Plugins plugins;
  for (const config::Plugin& plugin : registry.plugins) {
    if (plugin.description().class_ != fabric_class || choice.passes_over(plugin.description())) continue;
    const PodAdditions added = additions(node, plugin);
    const auto is_there = [&](const Resource& one) { return !find_offers(cluster, node, one).empty(); };
    if (added.found.value_or(!added.resources.empty()) && std::ranges::all_of(added.resources, is_there))
      plugins.push_back(&plugin);
  }
  std::ranges::stable_partition(plugins, [](const auto* plugin) { return !plugin->description().refines.empty(); });
  return plugins;
}

std::string FabricOffers::describe(const Node& node, const std::string& fabric_class) const {
  std::vector<std::string> fabrics;
  for (const config::Plugin* plugin : on(node, fabric_class)) {
    const std::vector<Resource> resources = additions(node, *plugin).resources;
    const std::string sign =
        resources.empty() ? "by its labels" : find_offers(cluster, node, resources.front()).front().request.name;
    fabrics.push_back(plugin->name() + " (" + sign + ")");
  }
  if (!fabrics.empty()) return join(fabrics, " or ");
  const std::vector<std::string> others = other_offers(node, vendor);
  return "no fabric of class " + fabric_class + (others.empty() ? "" : ", only " + join(others));
}

}  // namespace fabricgate::cluster::kubernetes
