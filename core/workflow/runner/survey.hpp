// Gathers the nodes' facts, and adds the reference data that only the core has.
#pragma once

#include "plan/request.hpp"
#include "workflow/runner/context.hpp"

namespace fabricgate::workflow {

// Waits for the facts until the context's deadline, or for at most `seconds`.
cluster::SurveyOutcome survey_nodes(const plan::Request& request, RunContext& context,
                                    std::optional<double> seconds = {});

// Like survey_nodes, but later calls with this context return the first call's facts.
const cluster::SurveyOutcome& survey_once(const plan::Request& request, RunContext& context);

// Surveys this machine, or the captured node in `root`. It loads no GPU runtime, and no NCCL.
cluster::SurveyOutcome survey_local(const std::optional<std::string>& root, const config::Registry& registry,
                                    const config::Choices& choices, bool thorough = false, double timeout_seconds = 120,
                                    const AdjustSurvey& adjust = {});

}  // namespace fabricgate::workflow
