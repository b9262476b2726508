#pragma once

#include "base/tree.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// The kernel's and drivers' versions, the peer-memory module, the product, and whether it is a virtual machine.
// The facts must already hold the node's ports.
void read_system(const TreePath& top, NodeFacts& facts);

// This process's limits, and the variables in its environment that steer NCCL or libfabric or fit a wanted pattern.
ProcessFacts read_process(const TreePath& top, const std::vector<std::string>& wanted_env);

}  // namespace fabricgate::node
