// Decides which of a run's errors came first.
#pragma once

#include "judge/diagnosis/clues.hpp"

namespace fabricgate::judge {

bool is_earlier(const Warning& one, const Warning& other);

// Puts clues of one role in the order in which they most likely happened.
void put_in_order(std::vector<const Clue*>& clues);

// Whether the cause was printed only after the time-out, so that it came from the ranks being stopped.
bool follows_timeout(const Clue& cause, const Clue& timeout);

}  // namespace fabricgate::judge
