// Reports what the pairs showed about the network between healthy nodes, for a search and for a fleet's saved logs.
#pragma once

#include "workflow/localize/nodes/nodes.hpp"

namespace fabricgate::workflow {

struct NetworkEvidence {
  const search::Testbed& testbed;
  const search::Readings& readings;
  const search::Classes& classes;
  bool has_topology = false;
  std::function<Conditions(search::Node)> conditions_of;  // for a retest; empty for saved logs
};

// Sets `paths`, `groups` and the counts of pairs in `found`, and adds their findings.
void list_network_faults(const NetworkEvidence& evidence, Localization& found, Judgement& judgement);

}  // namespace fabricgate::workflow
