// Which fabric the user asked for, and which one the nodes will use.
#pragma once

#include <memory>

#include "fabricgate/detection.hpp"
#include "model/requirements.hpp"

namespace fabricgate::config {
// Forward declaration, because model may not include config. To call a plugin, include config/plugins/plugin.hpp.
class Plugin;
}  // namespace fabricgate::config

namespace fabricgate::inline model {

// The fabric that was asked for, if any.
struct Choice {
  const config::Plugin* plugin = nullptr;  // null means that detection chooses
  std::string origin = "detection";        // where the choice came from, such as "--fabric"
  bool by_user = true;                     // false if a launcher chose the fabric from the cluster's resources
  Parameters parameters;                   // passed to whichever plugin is selected
  std::shared_ptr<const Requirements> requirements = std::make_shared<Requirements>();
};

// What one plugin detected on each node.
struct Candidate {
  const config::Plugin* plugin = nullptr;
  std::vector<Detection> on_nodes;
};

// The fabric of one class that the nodes will use.
struct Selection {
  const config::Plugin* plugin = nullptr;  // null if no fabric could be selected
  Choice choice;
  std::vector<Detection> on_nodes;    // what the selected plugin detected on each node
  std::vector<Candidate> candidates;  // every plugin of the class
  std::vector<Finding> findings;      // why no fabric was selected, or the faults of the selected one
  bool tied = false;                  // two fabrics have the same bandwidth, so the user must choose

  // Whether the user named the fabric.
  bool named() const { return choice.plugin != nullptr && choice.by_user; }
};

}  // namespace fabricgate::inline model
