#pragma once

#include "cluster/launchers/launcher.hpp"

namespace fabricgate::cluster {

// A node simulated by an agent on this machine. The agent reports `name` as its host name and, if `root` is set, reads
// its facts from that captured tree.
struct StagedNode {
  std::string name;
  std::string root;
};

// Starts one agent for this machine, or one for each staged node.
void launch_local(Fleet& fleet, const std::vector<StagedNode>& staged);
std::unique_ptr<Launcher> local_launcher(std::vector<StagedNode> staged);

}  // namespace fabricgate::cluster
