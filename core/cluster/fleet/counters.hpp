#pragma once

#include "cluster/fleet/fleet.hpp"

namespace fabricgate::cluster {

// By node. One that did not answer is absent.
using CounterReading = std::map<std::size_t, std::vector<PortCounters>>;

// First waits out the longest cache time in the `earlier` reading, so that no value is older than the call.
CounterReading read_counters(Fleet& fleet, const std::vector<std::size_t>& nodes, const CounterReading& earlier = {});

}  // namespace fabricgate::cluster
