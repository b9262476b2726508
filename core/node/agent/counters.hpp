#pragma once

#include <vector>

#include "model/protocol/counters.hpp"

namespace fabricgate::node {

// Of every RDMA port of the live system, and of each network interface as port 0.
// A counter that cannot be read is left out.
std::vector<PortCounters> read_port_counters();

}  // namespace fabricgate::node
