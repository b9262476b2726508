#pragma once

#include <vector>

#include "wire/counters.hpp"

namespace fabricgate {

// Of every RDMA port of the live system. A counter that cannot be read is left out.
std::vector<PortCounters> read_port_counters();

}  // namespace fabricgate
