// What a cluster offers, read from kubectl's output.
#pragma once

#include <cstdint>

#include "config/recipe/placement.hpp"

namespace fabricgate::cluster::kubernetes {

constexpr const char* instance_type_label = "node.kubernetes.io/instance-type";

using Amounts = std::map<std::string, std::int64_t>;

struct Taint {
  std::string key;
  std::string value;
  std::string effect;
};

struct Device {
  std::string driver;
  std::string pool;
  std::string name;
  config::Labels attributes;  // keyed by DOMAIN/NAME; a bool is "true" or "false"
  std::string holder;         // the ResourceClaim that the device is allocated to, if any
};

struct Node {
  std::string name;
  std::string architecture;  // as `uname -m` spells it
  config::Labels labels;
  bool ready = false;
  bool cordoned = false;
  std::vector<Taint> taints;
  Amounts capacity;  // extended resources only
  Amounts allocatable;
  config::Labels holders;  // for each extended resource in use, the name of one pod that uses the resource
  std::vector<Device> devices;
};

struct Cluster {
  std::vector<Node> nodes;
  std::map<std::string, std::vector<std::string>> device_classes;  // each DeviceClass's CEL selectors
  std::string dra_version = "v1";                                  // the DRA API version that the server prefers
};

// kubectl's output, as JSON unless noted. A list is empty if the server lacks that kind or denies access to it.
struct Listings {
  std::string nodes;
  std::string device_classes;
  std::string slices;
  std::string claims;
  std::string requests;  // lines of NODE RESOURCE QUANTITY POD
};

// Throws Error "kubernetes.api" if a JSON listing is not a Kubernetes list.
Cluster read_cluster(const Listings& listings);

// Parses a Kubernetes quantity such as "8", "1k" or "2Ki", and rounds it down.
std::optional<std::int64_t> parse_quantity(std::string_view text);

}  // namespace fabricgate::cluster::kubernetes
