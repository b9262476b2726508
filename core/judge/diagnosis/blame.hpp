#pragma once

#include "judge/diagnosis/clues.hpp"

namespace fabricgate::judge {

// Whether to blame the hosts that printed the clue. The clue's catalogue entry must have the scope `host`, and the logs
// must show that other hosts got at least as far without printing it. A host that stopped earlier is not evidence
// either way.
bool points_at_its_hosts(const Clue& clue, const Run& run);

}  // namespace fabricgate::judge
