// The NICs' own counters, as a second proof that does not rest on any log.
#pragma once

#include "model/protocol/counters.hpp"
#include "model/result.hpp"

namespace fabricgate::judge {

struct NodeCounters {
  const NodeFacts& node;
  const std::vector<Nic>& nics;  // its compute NICs
  std::vector<PortCounters> before;
  std::vector<PortCounters> after;
  bool uses_every_nic = true;  // the job should load them all alike
};

// `nodes` are in the order of the judgement's. Each row ran at least `operations` times.
void judge_counters(const std::vector<NodeCounters>& nodes, const std::vector<Counter>& known, int operations,
                    Judgement& judgement);

}  // namespace fabricgate::judge
