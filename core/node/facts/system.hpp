#pragma once

#include "base/tree.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// Reads the kernel and driver versions, the product name and serial number, and whether the node has the peer-memory
// module or is a virtual machine. `facts` must already hold the node's ports.
void read_system(const TreePath& top, const std::string& gpu_driver, NodeFacts& facts);

// Reads this process's limits, and its environment variables that start with NCCL_ or FI_ or match `wanted_env`.
ProcessFacts read_process(const TreePath& top, const std::vector<std::string>& wanted_env);

}  // namespace fabricgate::node
