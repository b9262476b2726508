#pragma once

#include "base/tree.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate {

// The kernel's and drivers' versions, the peer-memory module, the product, and whether it is a virtual machine.
// The facts must already hold the node's ports.
void read_system(const Place& top, NodeFacts& facts);

// This process's limits, and the variables in its environment that steer NCCL or libfabric or fit a wanted pattern.
ProcessFacts read_process(const Place& top, const std::vector<std::string>& wanted_env);

}  // namespace fabricgate
