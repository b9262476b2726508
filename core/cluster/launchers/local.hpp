#pragma once

#include "cluster/launchers/launcher.hpp"

namespace fabricgate::cluster {

// A node that an agent on this machine plays: it takes the name, and reads its facts from the captured root, if any.
struct StagedNode {
  std::string name;
  std::string root;
};

// Starts one agent for this machine, or one for each staged node.
void launch_local(Fleet& fleet, const std::vector<StagedNode>& staged);
std::unique_ptr<Launcher> local_launcher(std::vector<StagedNode> staged);

}  // namespace fabricgate::cluster
