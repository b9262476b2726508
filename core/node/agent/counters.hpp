#pragma once

#include <vector>

#include "model/protocol/counters.hpp"

namespace fabricgate::node {

// Reads the counters of every RDMA port and network interface on this machine. An interface is listed as port 0. A
// counter that cannot be read is left out.
std::vector<PortCounters> read_port_counters();

}  // namespace fabricgate::node
