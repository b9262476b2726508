// Revises the node search's classes for what it does not weigh, such as the soak, link flaps and unexplained errors.
#pragma once

#include "workflow/localize/incidents.hpp"
#include "workflow/localize/nodes/soak.hpp"

namespace fabricgate::workflow {

struct RevisedStatuses {
  std::vector<search::NodeStatus> nodes;
  std::vector<search::SoakResult> soak;
  std::set<search::Node> failed_in_soak;  // or were slow in it
  std::map<search::Node, Incident> incidents;
};

// `earlier` is the result that --from read.
RevisedStatuses revise_statuses(const Journal& journal, const search::Classes& classes,
                                const std::vector<search::SwitchFault>& switch_faults,
                                const std::optional<Localization>& earlier);

}  // namespace fabricgate::workflow
