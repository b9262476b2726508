#include "cluster/kubernetes/offer.hpp"

#include <set>

#include "cluster/kubernetes/selector.hpp"
#include "cluster/manifests/shape.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

int amount(const Amounts& amounts, const std::string& name) {
  return amounts.contains(name) ? static_cast<int>(std::min<std::int64_t>(amounts.at(name), 1000000)) : 0;
}

std::optional<Offer> extended_offer(const Node& node, const std::string& name, bool shared) {
  const int count = amount(node.allocatable, name);
  if (count <= 0) return std::nullopt;
  if (shared) return Offer{{ResourceKind::extended, name, 1}};
  return Offer{.request = {ResourceKind::extended, name, count},
               .devices = count,
               .unhealthy = std::max(0, amount(node.capacity, name) - count),
               .holder = node.holders.contains(name) ? "pod " + node.holders.at(name) : ""};
}

template <class Admits>
std::optional<Offer> claim_offer(const Node& node, const std::string& device_class, const Admits& admits) {
  Offer offer;
  for (const Device& device : node.devices) {
    if (!admits(device)) continue;
    ++(device.tainted ? offer.unhealthy : offer.devices);
    if (!device.holder.empty()) offer.holder = "claim " + device.holder;
  }
  offer.request = {ResourceKind::claim, device_class, offer.devices};
  return offer.devices == 0 ? std::nullopt : std::optional(offer);
}

std::optional<Offer> own_offer(const Cluster& cluster, const Node& node, const Resource& resource) {
  if (resource.kind == ResourceKind::extended) return extended_offer(node, resource.name, resource.shared);
  if (resource.kind == ResourceKind::domain) {
    if (!resource.node_label.empty() && !node.labels.contains(resource.node_label)) return std::nullopt;
    return Offer{{.kind = resource.kind, .name = resource.name, .manifest = resource.manifest}};
  }
  if (!cluster.device_classes.contains(resource.name)) return std::nullopt;
  const DeviceSelector selector(cluster.device_classes.at(resource.name));
  auto offer = claim_offer(node, resource.name, [&](const Device& device) { return selector.admits(device); });
  if (offer && resource.shared) return Offer{{resource.kind, resource.name, 1}};
  // We could not evaluate the whole selector, so give no count. The scheduler then allocates every matching device.
  if (offer && !selector.exact()) return Offer{{resource.kind, resource.name}};
  return offer;
}

std::vector<Offer> own_offers(const Cluster& cluster, const Node& node, const Resource& resource) {
  std::vector<Offer> offers;
  if (auto offer = own_offer(cluster, node, resource)) offers.push_back(*offer);
  if (resource.kind != ResourceKind::extended) return offers;
  for (const auto& [name, count] : node.allocatable) {
    if (name != resource.name && count > 0 && matches(resource.pattern, name))
      offers.push_back(*extended_offer(node, name, resource.shared));
  }
  for (Offer& offer : offers) offer.one_of_several = offers.size() > 1;
  return offers;
}

}  // namespace

std::vector<Offer> find_offers(const Cluster& cluster, const Node& node, const Resource& resource) {
  std::vector<Offer> offers = own_offers(cluster, node, resource);
  for (const Resource& alternative : resource.alternatives) {
    if (offers.empty()) offers = own_offers(cluster, node, alternative);
  }
  return offers;
}

std::optional<Offer> find_gpus(const Node& node, const GpuVendor& vendor, std::optional<ResourceKind> kind) {
  auto offer = kind == ResourceKind::claim ? std::nullopt : extended_offer(node, vendor.gpus.resource, false);
  if (offer || kind == ResourceKind::extended) return offer;
  return claim_offer(node, vendor.gpus.device_class, [&](const Device& device) {
    // The driver also lists each MIG slice and VFIO function.
    const auto type = device.attributes.find(device.driver + "/type");
    return device.driver == vendor.gpus.device_class && (type == device.attributes.end() || type->second == "gpu");
  });
}

std::string describe_missing(const Cluster& cluster, const Node& node, const Resource& resource) {
  if (resource.kind == ResourceKind::domain) return "the label " + resource.node_label + " is missing";
  if (resource.kind == ResourceKind::extended) {
    return resource.name + (node.allocatable.contains(resource.name) ? " is advertised, but none is allocatable"
                                                                     : " is not among the allocatable resources");
  }
  return cluster.device_classes.contains(resource.name)
             ? "no ResourceSlice has a device of the DeviceClass " + resource.name
             : "the DeviceClass " + resource.name + " does not exist";
}

std::vector<std::string> other_offers(const Node& node, const GpuVendor& vendor) {
  std::set<std::string> names;
  for (const auto& [name, count] : node.allocatable) {
    if (count > 0 && name != vendor.gpus.resource) names.insert(name);
  }
  for (const Device& device : node.devices) {
    if (device.driver != vendor.gpus.device_class) names.insert("devices of the DRA driver " + device.driver);
  }
  return {names.begin(), names.end()};
}

}  // namespace fabricgate::cluster::kubernetes
