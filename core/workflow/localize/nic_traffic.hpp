// Which of a node's NICs carried a trial's traffic. That a NIC was detected, or given to the ranks, does not show this:
// a variable such as NCCL_IB_HCA can steer the traffic away from it.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// `node` is an index into the trial's nodes. `before` and `after` are that node's counters.
std::vector<UsedNic> nics_that_carried(const TrialRun& trial, std::size_t node, const std::vector<PortCounters>& before,
                                       const std::vector<PortCounters>& after);

UsedNic as_used_nic(const Nic& nic);

}  // namespace fabricgate::workflow
