// What `doctor` adds to a result. The field names are public JSON: never rename or remove one.
#pragma once

#include "fabricgate/detection.hpp"
#include "model/node_inventory.hpp"

namespace fabricgate::inline model {

struct FabricSummary {
  std::string class_;
  std::optional<std::string> name;  // null if the nodes have no fabric of this class
  std::string reason;
  FABRICGATE_FIELDS(class_, name, reason)
};

// Nodes that were checked together. On Kubernetes, each check of a recipe may run on a different set of nodes.
struct CheckedNodes {
  std::vector<std::string> nodes;  // a captured node may have an empty name
  std::optional<std::string> platform;
  std::optional<std::string> capture_file;
  std::vector<FabricSummary> fabrics;
  std::vector<std::string> checked;  // the checks that could be made on every node
  FABRICGATE_FIELDS(nodes, platform, capture_file, fabrics, checked)
};

struct Readiness {
  std::vector<NicSettings> nics;
  std::vector<CheckedNodes> node_sets;  // empty in a result that predates the field
  std::vector<NodeInventory> inventory;
  FABRICGATE_FIELDS(nics, node_sets, inventory)
};

}  // namespace fabricgate::inline model
