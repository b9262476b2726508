// Tells isolated rails from a broken node, before a cross-rail all-to-all. The all-to-all itself cannot: every node
// sends to every other, so one node that is cut off from the other rails makes all of them fail.
#pragma once

#include <functional>

#include "node/engines/nccl/watchdog.hpp"

namespace fabricgate::node {

// Sends to one rank and receives from another, as GpuBenchmark::exchange does. `what` names the step for a hang
// message.
using RailExchange = std::function<void(const std::string& what, WaitsFor waits_for, int to, int from)>;

// Every rank must call this. Throws rails.isolated if each rail works and no node can reach the next node's other rail.
// Throws the exchange's own error after any other failure. Does nothing unless the nodes have like ranks on several
// GPUs.
void probe_rails(const RankSpec& spec, Control& control, const RailExchange& exchange);

}  // namespace fabricgate::node
