// The whole `localize` command: checks the plan, starts the agents, searches, and saves the result after each round.
#pragma once

#include "model/stored/document.hpp"
#include "workflow/localize/drainer.hpp"
#include "workflow/localize/layout_source.hpp"
#include "workflow/localize/localize.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::workflow {

struct SearchCommand {
  SearchOptions options;
  LayoutSource layout;
  DrainOptions drain;
  bool dry_run = false;
  std::map<std::string, std::string> expected_by;  // see Localization::expected_by
  std::function<void(Document&)> finalise;         // adds the provenance, before each save
};

// Runs the search, and saves the result in the session's folder. The caller need not call `command.finalise` on the
// result. A valid dry run returns an inconclusive result.
Document launch_search(const Session& session, const plan::Request& request, const judge::Judge& judge,
                       SearchCommand command);

}  // namespace fabricgate::workflow
