#pragma once

#include "fabricgate/benchmark.hpp"
#include "model/result.hpp"
#include "plan/plan.hpp"

namespace fabricgate::workflow {

// What to test, and on which nodes. The floors are not stored here. They affect the choice of NCCL's algorithm, so the
// runner takes them from the request, and every command gets the same algorithm.
struct TrialSetup {
  const Check& check;
  const std::vector<NodeFacts>& nodes;
  const Selection& selection;
  Settings settings;
  std::vector<Selection> companions;  // fabrics of other classes that the job may use too
  std::vector<std::size_t> agents;    // each node's index in the fleet; empty if `nodes` is the whole fleet
  bool one_machine = false;
  bool fabric_required = false;  // the user named the fabric, so using another one is a failure
  bool judges_speed = true;      // false where the caller compares the speeds of several trials itself
  std::optional<std::map<std::string, std::string>> hardware;  // hardware to report; by default, read from `nodes`

  std::size_t agent_of(std::size_t node) const { return agents.empty() ? node : agents[node]; }
};

// One trial, from its plan to its judgement.
struct TrialRun {
  const TrialSetup* setup = nullptr;
  plan::PlannedJob planned;                 // the plan; its node numbers are indices into `setup->nodes`
  std::optional<BenchmarkCommand> command;  // set for a plugin's benchmark
  std::string folder;                       // the archive folder for the logs; by default NUMBER-CHECK
  Judgement judgement;
  // By host, the NICs on which the ranks logged a connection. Only `name` and `port` are set; port 0 is unknown.
  std::map<std::string, std::vector<Nic>> connected_nics;
};

}  // namespace fabricgate::workflow
