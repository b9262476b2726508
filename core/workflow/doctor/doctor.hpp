// `doctor`: checks that nodes are ready for a job, without running one.
#pragma once

#include "model/stored/document.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::workflow {

struct DoctorOptions {
  std::optional<std::string> root;  // a captured node, to check in place of the session's nodes
  // If set, there must be one node, and `save_capture` writes its facts to this file.
  std::optional<std::string> capture_file;
  std::function<void(const NodeFacts&, const std::vector<PortCounters>&)> save_capture;
};

// Checks nodes whose facts are already gathered. It adds to `result` and `readiness`, and records a verdict.
// Returns the fabrics that it checked.
std::vector<Selection> check_nodes(const plan::Request& request, const cluster::SurveyOutcome& surveyed,
                                   const DoctorOptions& options, Result& result, Readiness& readiness);

// Runs the whole `doctor` command, from starting the agents to removing them.
Document doctor(const Session& session, const plan::Request& request, const DoctorOptions& options);

}  // namespace fabricgate::workflow
