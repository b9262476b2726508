// Watches the nodes' links from round to round, through all the stages.
#pragma once

#include "workflow/accept/rig.hpp"

namespace fabricgate::workflow::accept {

// Call after each round. A link that went down in it leaves its node undecided, and rejects the node if that link has
// done so before. A node's own counter needs no healthy partner to prove that. `seen` is how many flaps of each node
// the earlier calls for this test have taken.
void judge_link_flaps(Stage stage, Rig& rig, Ledger& ledger, std::vector<std::size_t>& seen);

}  // namespace fabricgate::workflow::accept
