#pragma once

#include <set>

#include "cluster/fleet/fleet.hpp"

namespace fabricgate::cluster {

struct SurveyOutcome {
  std::vector<NodeFacts> nodes;            // in the fleet's order; complete only if `findings` is empty
  std::vector<Finding> findings;           // reports the nodes that sent no facts, or that the run was interrupted
  std::vector<std::string> machines;       // each node's machine id, in the fleet's order; empty where it is not known
  std::map<std::string, LinkFacts> links;  // by host, if the survey asked for them
  std::set<std::string> timed_out;         // see Message::timed_out

  // Empty if the node sent none.
  const LinkFacts& links_of(const NodeFacts& node) const {
    static const LinkFacts none;
    return links.contains(node.host) ? links.at(node.host) : none;
  }
};

// The time at which a launcher must stop waiting for slow nodes, if the others are to be surveyed by the deadline.
Clock::time_point latest_survey_start(Clock::time_point deadline);

// Asks every agent for its node's facts. If the fleet has a name for a node, that name replaces the host name in the
// facts. Throws Error if an agent rejects its input.
SurveyOutcome survey_fleet(Fleet& fleet, const Survey& survey, Clock::time_point deadline);

}  // namespace fabricgate::cluster
