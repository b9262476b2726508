#pragma once

#include "judge/diagnosis/clues.hpp"

namespace fabricgate::judge {

// Whether a clue is a fault of the hosts that printed it. It must be of that scope, and other hosts must be seen to
// lack it: one that never reached that step would have printed nothing either way.
bool points_at_its_hosts(const Clue& clue, const Run& run);

}  // namespace fabricgate::judge
