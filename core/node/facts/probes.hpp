#pragma once

#include "base/tree.hpp"
#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// With those that are for each port written out.
std::vector<NodeCommand> commands_for(const Probes& probes, const NodeFacts& facts);

// Fills in the files that plugins ask for and, from a capture, the output of their commands.
void read_probes(const TreePath& top, const Probes& probes, NodeFacts& facts);

}  // namespace fabricgate::node
