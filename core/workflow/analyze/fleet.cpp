#include "workflow/analyze/fleet.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/analyze/fleet_ticket.hpp"
#include "workflow/analyze/network_faults.hpp"

namespace fabricgate::workflow {
namespace {

constexpr const char* measure_again = "Run `fabricgate localize` on these nodes, with some that are healthy.";

// A script often tests each host of one job alone, and that does not make its log a fleet's.
bool makes_a_fleet(const RunKind& kind) {
  if (kind.hosts_in_run() > 1) return kind.host_sets > 1;
  std::set<std::optional<std::string>> sources;
  for (const LoggedRun* run : kind.runs) sources.insert(run->judgement->check.source);
  return kind.host_sets > 2 && sources.size() > 1;
}

// The hosts that the run's errors name, or else all its hosts. Any rank can spoil the sums of all the others.
Hosts suspects_of(const LoggedRun& run, bool (*names_a_cause)(const Finding&)) {
  Hosts named;
  std::ranges::copy_if(run.hosts, std::back_inserter(named), [&](const std::string& host) {
    return std::ranges::any_of(run.judgement->findings,
                               [&](const Finding& finding) { return finding.node == host && names_a_cause(finding); });
  });
  return named.empty() || run.reports("data.wrong"_id) ? run.hosts : named;
}

bool is_crash(const Finding& finding) {
  return finding.id == "rank.died"_id;
}

// A search gives a suspect more partners until bad paths are ruled out. Logs have no more to give, so they must already
// hold that many failures, if any pair without a suspect in it failed too.
std::size_t failures_to_blame(const ComparedKind& kind) {
  const auto is_suspect = [&](search::Node node) { return kind.classes.nodes[node].health == search::Health::faulty; };
  for (std::size_t index = 0; index < kind.readings.size(); ++index) {
    const search::Reading& reading = kind.readings[index];
    const bool failed = reading.ending == TrialOutcome::failed || kind.is_slow(reading);
    if (failed && !kind.runs[index]->points_at_hosts() && std::ranges::none_of(reading.trial.nodes, is_suspect))
      return kind.classes.failures_beyond_paths;
  }
  return 2;
}

std::string run_words(const LoggedRun& run) {
  return "the run of " + (run.hosts.size() == 2 ? join(run.hosts, " and ") : fold_hosts(run.hosts));
}

class FleetConclusion {
 public:
  FleetConclusion(const std::vector<LoggedRun>& runs, const std::vector<ComparedKind>& kinds)
      : runs_(runs), kinds_(kinds), network_(kinds) {}

  Localization conclude(Result& result) {
    for (const ComparedKind& kind : kinds_) find_faulty_hosts(kind);
    network_.list(found_, judgement_);
    for (const ComparedKind& kind : kinds_) weigh_runs(kind);
    for (const LoggedRun& run : runs_) {
      if (!run.passed && !is_explained(run)) suspect(run, why_not_passed(run));
    }
    list_hosts();
    list_trials();
    // The fleet's findings lead, because they explain those of the single runs.
    result.findings.insert(result.findings.begin(), judgement_.findings.begin(), judgement_.findings.end());
    result.sort_findings();
    if (judgement_.lacks_evidence) result.record(Verdict::inconclusive);
    if (judgement_.has_error()) result.record(Verdict::fail);
    return std::move(found_);
  }

 private:
  // A kind with few runs can blame a host for failures that the paths or groups of another kind explain.
  void find_faulty_hosts(const ComparedKind& kind) {
    const std::size_t least_failures = failures_to_blame(kind);
    for (search::Node node = 0; node < kind.classes.nodes.size(); ++node) {
      search::NodeStatus status = kind.classes.nodes[node];
      const std::string& host = kind.testbed.nodes[node].name;
      if (status.health != search::Health::faulty || faulty_.contains(host)) continue;
      std::erase_if(status.failed_readings, [&](std::size_t index) {
        const LoggedRun& run = *kind.runs[index];
        return network_.explains(run.hosts) || !has(suspects_of(run, is_crash), host);
      });
      FaultyNode fault = describe_logged_fault(host, status, kind, kinds_);
      if (fault.failed_with.size() < least_failures) continue;
      judgement_.findings.push_back(
          {.id = "localize.node"_id,
           .node = host,
           .message = "the node failed with " + counted(fault.failed_with.size(), "healthy partner"),
           .remedy = fault.repair->action});
      faulty_.insert(host);
      found_.faulty.push_back(std::move(fault));
    }
  }

  // A faulty node can cause any error on its partner, except a crash.
  bool is_explained(const LoggedRun& run) const {
    const Hosts causes = suspects_of(run, is_crash);
    if (std::ranges::any_of(causes, [&](const std::string& host) { return faulty_.contains(host); })) return true;
    return !run.points_at_hosts() && network_.explains(run.hosts);
  }

  static std::string why_not_passed(const LoggedRun& run) {
    return fmt::format("{} in {} did not pass, and no other fault explains it: {}", run_words(run),
                       run.judgement->check.source.value_or("the input"), run.reason());
  }

  void suspect(const LoggedRun& run, const std::string& reason) {
    for (const std::string& host : suspects_of(run, is_error))
      suspects_.try_emplace(host, Doubt{.node = host, .reason = reason, .next_test = measure_again});
  }

  void report_slow_run(const ComparedKind& kind, const LoggedRun& run) {
    const CheckResult& check = run.judgement->check;
    judgement_.doubt({.id = "fleet.slow-run"_id,
                      .message = fmt::format("{} reached {} GB/s in {}, and a typical run reaches {} GB/s",
                                             run_words(run), format_figure(*check.busbw_gbs), kind.kind->label,
                                             format_figure(kind.classes.level->typical_gbs)),
                      .evidence = {std::ranges::max_element(check.rows, {}, &Row::bytes)->quote},
                      .check = run.check});
  }

  // Where the search's rules left a host undecided, their reason says more than any one run does.
  void suspect_undecided(const ComparedKind& kind, const search::Reading& reading, bool slow) {
    for (const search::Node node : reading.trial.nodes) {
      const search::NodeStatus& status = kind.classes.nodes[node];
      if (status.reason.empty() || (status.busbw_gbs && !slow)) continue;
      const std::string& host = kind.testbed.nodes[node].name;
      const std::string next_test = kind.classes.all_slow ? status.next_test : measure_again;
      suspects_.try_emplace(host, Doubt{.node = host, .reason = status.reason, .next_test = next_test});
    }
  }

  void weigh_runs(const ComparedKind& kind) {
    for (std::size_t index = 0; index < kind.runs.size(); ++index) {
      const LoggedRun& run = *kind.runs[index];
      const bool slow = kind.is_slow(kind.readings[index]);
      if ((run.passed && !slow) || is_explained(run)) continue;
      suspect_undecided(kind, kind.readings[index], slow);
      if (!run.passed) continue;
      report_slow_run(kind, run);
      suspect(run, run_words(run) + " was slower than the same test on other nodes, and no other fault explains it");
    }
    if (!kind.classifies_hosts()) return;
    for (search::Node node = 0; node < kind.classes.nodes.size(); ++node) {
      if (kind.classes.nodes[node].health != search::Health::healthy) continue;
      (kind.kind->is_variant ? passed_in_variant_ : cleared_).insert(kind.testbed.nodes[node].name);
    }
  }

  // A host that merely has too few runs is undecided too, but those runs passed, so the verdict stands.
  void list_hosts() {
    std::set<std::string, decltype(&is_earlier_host)> hosts(is_earlier_host);
    for (const LoggedRun& run : runs_) hosts.insert(run.hosts.begin(), run.hosts.end());
    Hosts unproven;
    for (const std::string& host : hosts) {
      if (faulty_.contains(host)) continue;
      if (suspects_.contains(host)) {
        const Doubt& doubt = found_.doubts.emplace_back(suspects_.at(host));
        judgement_.doubt(
            {.id = "localize.undecided"_id, .node = host, .message = doubt.reason, .remedy = doubt.next_test});
      } else if (cleared_.contains(host)) {
        found_.healthy.push_back(host);
      } else {
        unproven.push_back(host);
        found_.doubts.push_back(
            {.node = host,
             .reason = passed_in_variant_.contains(host)
                           ? "the node passed, but only with another size, transport or setting than most pairs had"
                           : "the logs have too few pairs of this node to show that it is healthy",
             .next_test = "Add the logs of two pairs that ran as the others did, or run `fabricgate localize`."});
      }
    }
    std::ranges::transform(found_.doubts, std::back_inserter(found_.undecided), &Doubt::node);
    std::ranges::sort(found_.faulty, is_earlier_host, &FaultyNode::node);
    found_.healthy_list = fold_hosts(found_.healthy, max_hosts);
    found_.pairs_possible = hosts.size() * (hosts.size() - 1) / 2;
    if (unproven.empty()) return;
    judgement_.findings.push_back(
        {.id = "fleet.too-few-runs"_id,
         .severity = Severity::info,
         .message = "the logs have too few comparable pairs to call " + fold_hosts(unproven) + " healthy"});
  }

  void list_trials() {
    const ComparedKind& main = kinds_.front();
    std::set<Hosts> pairs;
    for (const ComparedKind& kind : kinds_) {
      for (std::size_t index = 0; index < kind.runs.size(); ++index) {
        const LoggedRun& run = *kind.runs[index];
        const search::Reading& reading = kind.readings[index];
        TrialResult& trial =
            found_.trials.emplace_back(TrialResult{.round = reading.round,
                                                   .purpose = reading.trial.purpose,
                                                   .nodes = run.hosts,
                                                   .ending = run.ending,
                                                   .source = run.judgement->check.source.value_or("")});
        if (run.ending == TrialOutcome::measured) trial.busbw_gbs = reading.busbw_gbs;
        if (run.ending != TrialOutcome::measured) trial.reason = run.reason();
        if (&kind != &main) trial.check = kind.kind->label;
        if (run.hosts.size() == 2 && run.ending != TrialOutcome::unsure) pairs.insert(run.hosts);
      }
    }
    found_.pairs_tried = pairs.size();
    found_.rounds = main.readings.back().round;
    found_.complete = true;
    found_.method = main.kind->method;
    if (!main.classes.level) return;
    found_.typical_gbs = main.classes.level->typical_gbs;
    found_.slow_below_gbs = main.classes.level->slow_below_gbs;
  }

  const std::vector<LoggedRun>& runs_;
  const std::vector<ComparedKind>& kinds_;
  const FleetNetwork network_;
  std::set<std::string> faulty_;
  std::map<std::string, Doubt> suspects_;  // the hosts of runs that were slow or did not pass, for no known cause
  std::set<std::string> cleared_;
  std::set<std::string> passed_in_variant_;
  Judgement judgement_;
  Localization found_;
};

}  // namespace

std::optional<Localization> compare_fleet(const Analysis& analysis, Result& result) {
  const std::vector<LoggedRun> runs = logged_runs(analysis);
  const std::vector<RunKind> kinds = sort_into_kinds(runs);
  if (std::ranges::none_of(kinds, makes_a_fleet)) return std::nullopt;
  std::vector<ComparedKind> compared;
  std::ranges::transform(kinds, std::back_inserter(compared), compare_runs);
  return FleetConclusion(runs, compared).conclude(result);
}

}  // namespace fabricgate::workflow
