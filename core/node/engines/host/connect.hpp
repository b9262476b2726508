#pragma once

#include "node/engines/host/lanes.hpp"

namespace fabricgate::node::host {

// Connects every lane to its peers, and reports the connections. A mesh tries every path before it gives up, and
// reports the dead ones. Throws Error "rank.peer-lost" or "rank.hang".
void connect_lanes(const RankSpec& spec, Control& control, Lanes& lanes);

}  // namespace fabricgate::node::host
