// Which fabric the user asked for, and which one the nodes will use.
#pragma once

#include <memory>

#include "fabricgate/detection.hpp"
#include "model/requirements.hpp"

namespace fabricgate::config {
// Only a handle here. The code that calls a plugin includes config/plugins/plugin.hpp.
class Plugin;
}  // namespace fabricgate::config

namespace fabricgate::inline model {

struct Choice {
  const config::Plugin* plugin = nullptr;  // null: leave it to detection
  std::string origin = "detection";
  bool by_user = true;    // false if a launcher chose it, from what a cluster offers
  Parameters parameters;  // for whichever plugin is selected
  std::shared_ptr<const Requirements> requirements = std::make_shared<Requirements>();
};

// Each plugin's view of each node.
struct Candidate {
  const config::Plugin* plugin = nullptr;
  std::vector<Detection> on_nodes;
};

// The fabric of one class that the nodes will use.
struct Selection {
  const config::Plugin* plugin = nullptr;  // null if there is none that every node has
  Choice choice;
  std::vector<Detection> on_nodes;    // the selected plugin's
  std::vector<Candidate> candidates;  // every plugin of the class
  std::vector<Finding> findings;      // why there is none, or what is wrong with it
  bool tied = false;                  // two fabrics are equal, and the user must choose

  // Named by the user, not detected.
  bool named() const { return choice.plugin != nullptr && choice.by_user; }
};

}  // namespace fabricgate::inline model
