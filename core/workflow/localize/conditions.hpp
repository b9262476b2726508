// Records the conditions in which a search found each fault or doubt, so that a retest can be held to them.
#pragma once

#include "workflow/localize/journal.hpp"

namespace fabricgate::workflow {

class ConditionsRecorder {
 public:
  ConditionsRecorder(const Journal& journal, Method method, const std::optional<search::Level>& level);

  // For a fault of the node, or of the network that it is cabled to. Every NIC is a suspect.
  Conditions of_node(search::Node node) const;
  // Like of_node, but only the NICs on these rails are suspects, unless there are none.
  Conditions of_rails(search::Node node, const std::set<std::size_t>& rails) const;
  Conditions of_fault(search::Node node, const FaultyNode& fault) const;

 private:
  const Journal& journal_;
  Method method_;
  std::optional<double> slow_below_gbs_;
  std::set<std::size_t> busy_rails_;  // the rails on which any node's NIC carried traffic
};

// Fills in `found_with` where a stored result lacks it, from what else the result says. `nics_in_use` is how many NICs
// a node ran with.
void infer_conditions(Localization& search, std::size_t nics_in_use);

// Adds the earlier conditions to those of a fault that was found again. Entries for the same test are combined.
void merge_conditions(const std::vector<Conditions>& earlier, std::vector<Conditions>& now);

}  // namespace fabricgate::workflow
