#pragma once

#include "cluster/fleet/survey.hpp"
#include "workflow/runner/archive.hpp"

namespace fabricgate::workflow {

using ShowProgress = std::function<void(const std::string&)>;
// Changes what the agents are asked for, just before they are.
using AdjustSurvey = std::function<void(Survey&)>;

// A fleet of running agents, with the state that workflows share. One workflow can pass this context to another.
struct RunContext {
  cluster::Fleet& fleet;
  bool one_machine = false;
  bool staged = false;
  Clock::time_point deadline;
  Archive& archive;
  ShowProgress progress;
  std::function<bool()> was_cancelled;  // whether someone ended the whole job, as with scancel
  std::function<void(const std::vector<NodeFacts>&)> confirm_devices;  // see Launcher::confirm_devices
  std::vector<Finding> launch_findings;               // launcher findings; after an error, nothing is measured
  std::map<std::string, std::string> instance_types;  // each node's instance type, if the cluster labels it
  std::optional<cluster::SurveyOutcome> surveyed;     // the nodes' facts, once survey_once has gathered them
  bool thorough = false;                              // if set, the survey also runs the plugins' slow commands
  std::map<std::string, std::string> gpu_remedies;    // the GpuSupport::remedies of the surveyed nodes' GPUs
  AdjustSurvey adjust_survey;
};

}  // namespace fabricgate::workflow
