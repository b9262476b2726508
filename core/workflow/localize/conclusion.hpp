// Turns a search's journal into its result.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

// The inputs of conclude_search() that are not in the journal.
struct ConclusionInput {
  std::string launcher;                 // selects Slurm's or Kubernetes' commands for draining a node
  std::optional<Localization> earlier;  // the result read by --from; untested nodes keep their status
  std::optional<double> soak_seconds;
};

Conclusion conclude_search(const Journal& journal, const ConclusionInput& input);

// Makes every healthy node that an error finding names undecided, wherever that finding came from.
void withhold_nodes_with_errors(Result& result, Localization& search);

TrialResult describe_trial(const Journal& journal, std::size_t reading);
std::vector<std::string> names_in(const search::Testbed& testbed, const std::vector<search::Node>& nodes);

}  // namespace fabricgate::workflow
