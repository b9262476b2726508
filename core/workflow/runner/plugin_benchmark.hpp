// For a check whose benchmark is a plugin's own program. It runs on each node separately.
#pragma once

#include <memory>

#include "plan/request.hpp"
#include "workflow/runner/archive.hpp"
#include "workflow/runner/collector.hpp"
#include "workflow/runner/trial_run.hpp"

namespace fabricgate::workflow {

// Returns the check of a plugin that has its own benchmark and whose devices were found. Null if the user named a
// check, engine or fabric, or if any node has a GPU.
const Check* detected_benchmark(const plan::Request& request, const std::vector<NodeFacts>& nodes);

// Plans one trial for each node.
std::vector<TrialRun> plan_plugin_benchmark(const TrialSetup& setup);
std::unique_ptr<Collector> collect_plugin_output(const TrialRun& trial, const plan::Request& request, bool staged,
                                                 Archive& archive);

// For `analyze`: judges the runs of any plugin's benchmark in a file's text.
std::vector<Judgement> examine_output(const std::string& output, const std::string& source,
                                      const plan::Request& request);

}  // namespace fabricgate::workflow
