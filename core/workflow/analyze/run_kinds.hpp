// Sorts saved runs into kinds. On healthy hosts, all the runs of one kind reach the same figure.
#pragma once

#include "model/localization.hpp"
#include "workflow/analyze/analysis.hpp"

namespace fabricgate::workflow {

using Hosts = std::vector<std::string>;  // in the order of `is_earlier_host`

// Orders names by their numbers, so that gpu9 comes before gpu10.
bool is_earlier_host(const std::string& one, const std::string& other);

// A judged run, as a trial of its hosts.
struct LoggedRun {
  const Judgement* judgement = nullptr;
  const Placement* placement = nullptr;  // null if the run is only output beside another, or is a plugin's
  int check = 0;                         // its index in the result
  Hosts hosts;
  TrialOutcome ending = TrialOutcome::unsure;  // a run that only missed its floor is `measured`
  bool passed = false;                         // by its own verdict

  bool reports(std::string_view id) const;
  // Whether it has an error that the network cannot cause, such as a wrong sum, a crash or a failure of CUDA.
  bool points_at_hosts() const;
  // Why the run did not pass.
  std::string reason() const;
};

// The runs point into `analysis`.
std::vector<LoggedRun> logged_runs(const Analysis& analysis);

struct RunKind {
  std::string label;  // the check's name and, if an earlier kind has that name too, how this one differs
  Method method;
  std::vector<const LoggedRun*> runs;  // ordered by their hosts
  std::size_t host_sets = 0;           // how many different sets of hosts ran
  // Some of its hosts also ran the same test with a more common size, transport or setting. The difference may be a
  // symptom of a fault, so these runs clear no host.
  bool is_variant = false;

  std::size_t hosts_in_run() const { return runs.front()->hosts.size(); }
};

// The kinds of pairs come first, and then those with the most sets of hosts. A run whose log does not show what it
// measured has no kind.
std::vector<RunKind> sort_into_kinds(const std::vector<LoggedRun>& runs);

}  // namespace fabricgate::workflow
