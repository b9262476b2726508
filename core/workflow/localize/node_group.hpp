// The nodes of a search, and what their facts say before anything runs.
#pragma once

#include "cluster/fleet/survey.hpp"
#include "judge/judge.hpp"
#include "plan/plan.hpp"
#include "plan/request.hpp"
#include "workflow/localize/nodes/trial.hpp"

namespace fabricgate::workflow {

struct Subject {
  std::size_t agent = 0;  // its index in the fleet
  NodeFacts facts;
  Detection detection;
  std::string absence;                    // why it takes no part
  std::vector<Finding> readiness;         // with an error among them, no pair that it is in passes
  std::vector<std::optional<Nic>> rails;  // null where it lacks the NIC that the others have
};

struct NodeGroup {
  const Check* check = nullptr;
  const Check* rail_check = nullptr;  // the one that can be held to a single NIC; null if none can
  Selection selection;                // with no plugin, there is nothing to search
  Settings settings;
  Floors floors;
  std::optional<Floor> floor;  // of a pair
  std::string why_no_floor;
  std::map<std::string, std::string> hardware;
  std::vector<Subject> subjects;
  std::vector<Finding> findings;  // that are no one node's
};

// The one check that a search runs. Throws Error "input.option" if the request has none that pairs can run.
const Check& check_to_localize(const plan::Request& request, bool gpus);
// The request's, with one size and a bounded time.
Settings settings_to_localize(const plan::Request& request, const Check& check);

// `subjects` have their agents, facts and any absence.
NodeGroup form_node_group(const plan::Request& request, const References& references, bool one_machine,
                          std::vector<Subject> subjects);

// Some subjects as a job's nodes, in their order.
struct Participants {
  std::vector<NodeFacts> nodes;
  Selection selection;
};
Participants participants_of(const NodeGroup& node_group, const std::vector<search::Node>& nodes);

bool is_error(const Finding& finding);

}  // namespace fabricgate::workflow
