// Turns a search's journal into its result.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// What a conclusion needs beyond the journal.
struct ConclusionInput {
  std::string launcher;                 // for the commands that take a node out of service
  std::optional<Localization> earlier;  // from --from; nodes that were not retested keep their class
  std::optional<double> soak_seconds;
};

Conclusion conclude_search(const Journal& journal, const ConclusionInput& input);

std::vector<std::string> names_in(const search::Testbed& testbed, const std::vector<search::Node>& nodes);

}  // namespace fabricgate::workflow
