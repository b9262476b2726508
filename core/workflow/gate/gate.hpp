#pragma once

#include "cluster/fleet/survey.hpp"
#include "judge/judge.hpp"
#include "plan/request.hpp"
#include "workflow/gate/archive.hpp"

namespace fabricgate::workflow {

// Where a run takes place.
struct RunContext {
  cluster::Fleet& fleet;
  bool one_machine = false;
  bool staged = false;
  Clock::time_point deadline;
  Archive& archive;
  std::function<void(const std::string&)> progress;
  std::vector<Finding> launch_findings;  // with an error among them, they become the survey's, and nothing is measured
  std::function<bool()> was_cancelled;
  std::optional<cluster::SurveyOutcome> surveyed;
  bool thorough = false;                              // the survey also runs the plugins' slow commands
  std::map<std::string, std::string> instance_types;  // by node, where the cluster has labels
};

// Asks the agents for their nodes' facts, and adds what only the core knows of them.
cluster::SurveyOutcome survey_nodes(const plan::Request& request, RunContext& context, Clock::time_point deadline);

// The nodes' facts. They are gathered once, however many runs the context sees.
const cluster::SurveyOutcome& survey_once(const plan::Request& request, RunContext& context);

// The whole pipeline: facts, selection, plan, measurement, evidence and judgement, for each check in turn.
// Its checks are added to the result.
void run_gate(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result);
// The same up to the plan, so that nothing is measured.
void plan_gate(const plan::Request& request, const judge::Judge& judge, RunContext& context, Result& result);

}  // namespace fabricgate::workflow
