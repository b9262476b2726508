#pragma once

#include "cluster/fleet/fleet.hpp"

namespace fabricgate::cluster {

// Port counters by node. A node that did not answer has no entry.
using CounterReading = std::map<std::size_t, std::vector<PortCounters>>;

// Reads the nodes' port counters. The kernel caches counters, so this first waits for the longest cache time in the
// `earlier` reading. The wait ensures that no value was cached before this call.
CounterReading read_counters(Fleet& fleet, const std::vector<std::size_t>& nodes, const CounterReading& earlier = {});

}  // namespace fabricgate::cluster
