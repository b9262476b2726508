#pragma once

#include "config/request/choice.hpp"

namespace fabricgate {

// Each plugin's view of each node.
struct Sighted {
  const Plugin* plugin = nullptr;
  std::vector<Detection> on_nodes;
};

// The fabric of one class that the nodes will use.
struct Selection {
  const Plugin* plugin = nullptr;  // null if there is none that every node has
  Choice choice;
  std::vector<Detection> on_nodes;  // the selected plugin's
  std::vector<Sighted> candidates;  // every plugin of the class
  std::vector<Finding> findings;    // why there is none, or what is wrong with it
  bool tied = false;                // two fabrics are equal, and the user must choose

  // Named by the user, not detected.
  bool named() const { return choice.plugin != nullptr && choice.by_user; }
};

// Never falls back from a fabric that was named.
Selection select_fabric(const Registry& registry, const std::string& fabric_class, const Choice& choice,
                        const std::vector<NodeFacts>& nodes, const std::vector<std::string>& nics);

}  // namespace fabricgate
