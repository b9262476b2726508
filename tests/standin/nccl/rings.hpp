// Where each channel's ring enters and leaves a node. This stands in for NCCL's graph search.
#pragma once

#include <vector>

#include "nccl/member.hpp"

namespace standin {

// One channel's path through one node.
struct NodePath {
  std::size_t nic = 0;
  std::vector<int> ranks;  // the first receives from the NIC, and the last sends to it
};

// Returns the NICs that carry a node's rings; its other NICs stay idle. `node` lists the node's ranks.
std::vector<std::size_t> nics_in_use(const std::vector<Member>& members, const std::vector<int>& node);

// The NIC that a rank uses for sends and receives: the nearest one. Ranks that tie take turns.
std::size_t own_nic(const std::vector<Member>& members, const std::vector<int>& node, int rank);

NodePath path_through(const std::vector<Member>& members, const std::vector<int>& node, int channel);

}  // namespace standin
