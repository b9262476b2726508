// The whole `accept` command: checks the plan, starts the agents, runs the stages, and writes the documents.
#pragma once

#include "workflow/accept/stages.hpp"
#include "workflow/localize/drainer.hpp"
#include "workflow/localize/layout_source.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::workflow::accept {

struct AcceptCommand {
  Options options;
  LayoutSource layout;
  DrainOptions drain;
  std::string cluster;  // its name; empty to ask the scheduler
  bool dry_run = false;
  std::optional<double> stated_soak_seconds;  // a retest may soak for longer
  std::optional<int> node_count;              // for a dry run, if the scheduler has not chosen the nodes
  std::map<std::string, std::string> flags;   // see Acceptance::flags
  std::string launcher;
  std::function<void(Document&)> finalise;  // adds the provenance, before each save
};

// The caller need not call `command.finalise` on the result. A valid dry run returns an inconclusive result.
Document launch_acceptance(const Session& session, plan::Request request, const judge::Judge& judge,
                           AcceptCommand command);

}  // namespace fabricgate::workflow::accept
