// What a node has to give, held against what a plugin declares.
#pragma once

#include "cluster/kubernetes/cluster.hpp"

namespace fabricgate::cluster::kubernetes {

struct Offer {
  config::DeviceRequest request;  // for all of it
  int devices = 0;                // 0 where the offer does not tell
  int unhealthy = 0;              // further devices, which the node knows of and does not offer
  std::string holder;             // a pod or claim that has some of it
};

// The resource, or else the first of its alternatives that the node has.
std::optional<Offer> find_offer(const Cluster& cluster, const Node& node, const Resource& resource);
// From the device plugin, or else from the DRA driver.
std::optional<Offer> find_gpus(const Node& node);

// Why `find_offer` gave nothing, as in "vpc.amazonaws.com/efa is not among its allocatable resources".
std::string describe_lack(const Cluster& cluster, const Node& node, const Resource& resource);
// The extended resources and DRA drivers of the node, less its GPUs.
std::vector<std::string> other_offers(const Node& node);

}  // namespace fabricgate::cluster::kubernetes
