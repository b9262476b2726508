// Turns clues into findings.
#pragma once

#include "judge/diagnosis/clues.hpp"

namespace fabricgate::judge {

// The returned finding names no node. The caller decides whether to blame one.
Finding finding_of(const Clue& clue, Severity severity);

// Describes the clue in one line, for a finding's `consequences`.
std::string consequence_of(const Clue& clue);

}  // namespace fabricgate::judge
