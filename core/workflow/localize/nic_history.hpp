#pragma once

#include "model/protocol/counters.hpp"
#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// Adds to `history` how far a node's error counters rose between two readings. Returns true if a link went down.
bool record_counters(const Subject& subject, const std::vector<Counter>& known, const std::vector<PortCounters>& before,
                     const std::vector<PortCounters>& after, double at_seconds, NicHistory& history);

// Adds to `history` the NICs that carried a pair's traffic. `busbw_gbs` is 0 if the pair gave no measurement.
void record_traffic(const std::vector<UsedNic>& carried, double busbw_gbs, NicHistory& history);

}  // namespace fabricgate::workflow
