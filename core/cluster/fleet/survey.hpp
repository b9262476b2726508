#pragma once

#include "cluster/fleet/fleet.hpp"

namespace fabricgate::cluster {

struct SurveyOutcome {
  std::vector<NodeFacts> nodes;   // in the fleet's order; whole only if there is no finding
  std::vector<Finding> findings;  // the nodes that gave no facts, or an interruption
};

// Asks every agent for its node's facts, under the fleet's name for the node if it has one.
// Throws Error if an agent refuses its input.
SurveyOutcome survey_fleet(Fleet& fleet, const Survey& survey, Clock::time_point deadline);

}  // namespace fabricgate::cluster
