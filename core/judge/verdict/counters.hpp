// Checks the NICs' counters, as a second proof of the transport that does not depend on any log.
#pragma once

#include "model/protocol/counters.hpp"
#include "model/result.hpp"

namespace fabricgate::judge {

struct NodeCounters {
  const NodeFacts& node;
  const std::vector<Nic>& nics;  // the node's compute NICs
  std::vector<PortCounters> before;
  std::vector<PortCounters> after;
  bool uses_every_nic = true;  // the job should spread its traffic evenly over the NICs
  Spread spread;               // the job's ranks, and how many of them this node has
};

// `nodes` must be in the same order as `judgement.check.nodes`. Each size in the table ran at least `operations` times.
void judge_counters(const std::vector<NodeCounters>& nodes, const std::vector<Counter>& known, Collective collective,
                    int operations, Judgement& judgement);

}  // namespace fabricgate::judge
