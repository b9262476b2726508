// Which plugins' fabrics a node offers, judged by its labels and resources.
#pragma once

#include "cluster/kubernetes/offer.hpp"
#include "config/plugins/registry.hpp"
#include "model/selection.hpp"

namespace fabricgate::cluster::kubernetes {

using Plugins = std::vector<const config::Plugin*>;

struct FabricOffers {
  const Cluster& cluster;
  const config::Registry& registry;
  const config::Placement& placement;
  const GpuVendor& vendor;
  Choice choice;

  // The resources in the plugin's description, except those that the recipe's resources replace.
  std::vector<Resource> declared_by(const config::Plugin& plugin) const;
  // What the plugin adds to a pod on this node. Its `resources` start with the declared ones.
  PodAdditions additions(const Node& node, const config::Plugin& plugin) const;
  // Why the node cannot serve the plugin's pods. Empty if it can.
  std::vector<std::string> find_lacking(const Node& node, const config::Plugin& plugin) const;
  // The plugins of this class whose fabric the node shows, with those that refine another first. A fabric with neither
  // resources nor labels is never listed, because it can only be detected from inside a pod.
  Plugins on(const Node& node, const std::string& fabric_class) const;
  std::string describe(const Node& node, const std::string& fabric_class) const;
};

}  // namespace fabricgate::cluster::kubernetes
