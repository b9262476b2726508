// The nodes of a search, and what is known from their facts before anything runs.
#pragma once

#include "workflow/localize/nodes/trial.hpp"
#include "workflow/runner/runner.hpp"

namespace fabricgate::workflow {

// One node of the search.
struct Subject {
  std::size_t agent = 0;  // the node's index in the fleet
  NodeFacts facts;
  Detection detection;
  std::string absence;                    // why the node cannot be tested; empty if it can
  std::vector<Finding> readiness;         // set-up findings; an error fails every pair with this node
  std::vector<std::optional<Nic>> rails;  // the node's NIC on each rail; null where the NIC is missing
  bool dropped = false;  // `accept` has already rejected or lost the node, so the search says nothing about it
  LinkFacts links;       // read only for `accept`
};

struct NodeGroup {
  const Check* check = nullptr;
  const Check* rail_check = nullptr;  // the check that can be restricted to one NIC; null if none can
  Selection selection;                // the fabric; if its `plugin` is null, the search cannot run
  Settings settings;
  std::optional<Floor> floor;  // the floor for a pair of nodes
  std::string why_no_floor;
  int ranks_per_node = 1;
  std::map<std::string, std::string> hardware;
  std::vector<Subject> subjects;
  std::vector<Finding> findings;  // findings about the whole group, or about most of its nodes
  // `accept` sets these for some of its tests.
  std::optional<std::size_t> only_rail;
  const Selection* other_fabric = nullptr;  // replaces `selection` in the trials; it has a detection for each subject
};

// The one check that a search runs. Throws Error "input.option" if the request has no check that a pair of nodes can
// run.
const Check& check_to_localize(const plan::Request& request, bool gpus);
// The request's settings, changed to measure a single buffer size for a limited time.
Settings settings_to_localize(const plan::Request& request, const Check& check);

// Chooses the check, the fabric and the floor for these nodes. Each subject must have its `agent`, `facts` and
// `absence` set.
NodeGroup form_node_group(const Runner& runner, std::vector<Subject> subjects);

// The busbw that a healthy job on `nodes` nodes reaches, as a fraction of a pair's.
double share_of_pair(const Check& check, int ranks_per_node, std::size_t nodes);
// Whether a pair sends through only one NIC of each node, however many they have.
bool uses_one_nic(const Check& check);
// What the pairs run, as in "all-reduce" or "cross-rail all-to-all", and the same with "a" or "an" before it.
std::string operation_of(const NodeGroup& node_group);
std::string one_operation_of(const NodeGroup& node_group);

// The facts and the fabric selection of some subjects, in the order given.
struct Participants {
  std::vector<NodeFacts> nodes;
  Selection selection;
};
Participants participants_of(const NodeGroup& node_group, const std::vector<search::Node>& nodes);

bool is_error(const Finding& finding);

}  // namespace fabricgate::workflow
