#pragma once

#include "node/engines/control.hpp"

namespace fabricgate::node {

// Runs one rank of a ring all-reduce of floats, on host memory, through libfabric.
void run_host_rank(const RankSpec& spec, Control& control);

}  // namespace fabricgate::node
