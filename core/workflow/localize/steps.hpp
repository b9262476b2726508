// Runs the steps of a search in order. README.md lists them.
#pragma once

#include "workflow/localize/rounds.hpp"

namespace fabricgate::workflow {

struct SearchSteps {
  // Skips the cross-checks if every node is healthy. That is safe only for nodes that have passed a whole search.
  bool brief = false;
  bool finds_parts = true;
  std::vector<FailingPath> earlier_paths;  // pairs that failed together before, and must run again
  std::optional<double> soak_seconds;
  // Called as each round starts. `left` says what remains to be done.
  std::function<void(const search::Round& round, const std::string& left)> before_round;
  std::function<void()> after_round;
};

// Leaves `journal.cut_short` set if the search had to stop early.
void run_search(Journal& journal, RoundRunner& rounds, const SearchSteps& steps);

}  // namespace fabricgate::workflow
