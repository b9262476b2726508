// The Kubernetes settings of a recipe: which nodes the pods run on, and which devices and host paths they get.
#pragma once

#include <optional>

#include "fabricgate/description.hpp"

namespace fabricgate::inline base {
class Yaml;
}

namespace fabricgate::config {

using Labels = std::map<std::string, std::string>;

struct DeviceRequest {
  ResourceKind kind = ResourceKind::extended;
  std::string name;
  std::optional<int> count;  // if null, request all that the node offers
  std::string manifest;      // for ResourceKind::domain: the object to create
};

struct HostPath {
  std::string path;
  std::string mount;
  bool writable = false;
};

struct Placement {
  // If set, this list replaces the plugin's resource requests, except those of ResourceKind::domain.
  std::optional<std::vector<DeviceRequest>> resources;
  Labels annotations;
  std::vector<HostPath> host_paths;
  // These fields come from AICR's `nodeSelection` block.
  Labels node_selector;
  std::optional<int> max_nodes;
  std::vector<std::string> excluded_nodes;
};

// Kubernetes' rules for names.
bool is_dns_label(std::string_view name);
bool is_dns_name(std::string_view name);
bool is_label_key(std::string_view key);
bool is_label_value(std::string_view value);

void read_pod_keys(const Yaml& block, Placement& placement);
void read_node_selection(const Yaml& selection, Placement& placement);

}  // namespace fabricgate::config
