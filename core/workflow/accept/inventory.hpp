// The first stage: the checks of `doctor`, with the nodes that fail them rejected.
#pragma once

#include "workflow/accept/rig.hpp"

namespace fabricgate::workflow::accept {

struct InventoryCheck {
  std::vector<Finding> findings;
  std::vector<NodeInventory> nodes;
  std::set<std::string> answered;  // the nodes that sent their facts
};

// Call before the rig takes the subjects.
InventoryCheck check_inventory(const plan::Request& request, const std::vector<Subject>& subjects, bool staged);

struct InventoryOutcome {
  std::optional<Finding> obstacle;  // an error that keeps all the nodes from being tested; nothing is recorded then
  Verdict at_best = Verdict::pass;  // what the findings about the whole cluster allow
};

// Rejects the nodes that have errors, and drops them and the absent ones from the rig. A resumed run does this again,
// because a node may have broken since.
InventoryOutcome judge_inventory(InventoryCheck check, Rig& rig, Ledger& ledger);

}  // namespace fabricgate::workflow::accept
