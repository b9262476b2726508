#pragma once

#include "base/tree.hpp"
#include "model/protocol/counters.hpp"

namespace fabricgate::node {

// Reads the counters of every RDMA port and network interface, if their names match a pattern in `wanted`. An interface
// is listed as port 0. A counter that cannot be read is left out.
std::vector<PortCounters> read_port_counters(const TreePath& top, bool captured,
                                             const std::vector<std::string>& wanted);

}  // namespace fabricgate::node
