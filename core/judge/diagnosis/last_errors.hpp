#pragma once

#include "judge/diagnosis/clues.hpp"

namespace fabricgate::judge {

// Returns a clue for each error that is the last of its process and that the catalogue does not know, the earliest
// first. `lines` must be in that order too. An exception's clue gets the entry `exception`.
std::vector<Clue> find_last_errors(const std::vector<MatchedLine>& lines, const Catalogue::Entry* exception);

}  // namespace fabricgate::judge
