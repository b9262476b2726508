// The check of link health that `watch` and `preflight` share.
#pragma once

#include "cluster/fleet/survey.hpp"
#include "judge/links/health.hpp"
#include "plan/request.hpp"

namespace fabricgate::workflow {

struct StateOptions {
  std::optional<std::string> file;  // without one, only the links' present state is judged
  double hold_seconds = 0;
  double lock_seconds = 2;  // how long to wait for another command that is using the file
};

// Makes the next reading repeat the errors of the last one. Does nothing if the state file cannot be used.
void keep_errors_pending(const StateOptions& options);

struct LinkOutcome {
  LinkHealth health;
  std::optional<Finding> state_failure;  // why the state file could not be used; the links were judged all the same
};

// Construct this just before the survey, whose start it notes.
class LinkCheck {
 public:
  LinkCheck(const plan::Request& request, StateOptions options);

  const judge::CounterRules& rules() const { return rules_; }
  LinkQuery query() const;
  void leave_state_alone() { options_.file.reset(); }
  // Judges the one node of the survey, and updates the state file. `network` is null if no fabric was selected. See
  // judge_link_health for `findings`.
  LinkOutcome judge(const cluster::SurveyOutcome& surveyed, const Selection* network,
                    std::vector<Finding>& findings) const;

 private:
  const plan::Request& request_;
  StateOptions options_;
  judge::CounterRules rules_;
  double began_;
};

}  // namespace fabricgate::workflow
