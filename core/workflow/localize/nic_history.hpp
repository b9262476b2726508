#pragma once

#include "model/protocol/counters.hpp"
#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// Adds what a node's counters did between two readings. True if a link went down.
bool note_counters(const Subject& subject, const std::vector<Counter>& known, const std::vector<PortCounters>& before,
                   const std::vector<PortCounters>& after, double at_seconds, NicHistory& history);

}  // namespace fabricgate::workflow
