#pragma once

#include "base/tree.hpp"
#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// Returns the commands that plugins ask to run. A per-port command is expanded to one command for each matching port.
std::vector<NodeCommand> commands_for(const Probes& probes, const NodeFacts& facts);

// Adds the files that plugins ask for to `facts`. For a captured tree, also adds the saved output of their commands.
void read_probes(const TreePath& top, const Probes& probes, NodeFacts& facts);

}  // namespace fabricgate::node
