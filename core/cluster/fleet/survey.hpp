#pragma once

#include "cluster/fleet/fleet.hpp"

namespace fabricgate::cluster {

struct SurveyOutcome {
  std::vector<NodeFacts> nodes;   // in the fleet's order; complete only if `findings` is empty
  std::vector<Finding> findings;  // about nodes that sent no facts, or an interruption
};

// Asks every agent for its node's facts. The fleet's name for a node, if it has one, replaces the host name in the
// facts. Throws Error if an agent rejects its input.
SurveyOutcome survey_fleet(Fleet& fleet, const Survey& survey, Clock::time_point deadline);

}  // namespace fabricgate::cluster
