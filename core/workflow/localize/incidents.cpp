#include "workflow/localize/incidents.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

// A pair on a rail that one of its nodes lacks is never started.
bool is_run_error(const Finding& finding) {
  return is_error(finding) && finding.id != "nic.no-rail"_id;
}

template <class Test>
std::vector<Node> nodes_named_by(const Journal& journal, std::size_t reading, Test test) {
  std::vector<Node> named;
  std::ranges::copy_if(journal.readings[reading].trial.nodes, std::back_inserter(named), [&](Node node) {
    return std::ranges::any_of(journal.details[reading].findings, [&](const Finding& finding) {
      return finding.node == journal.testbed.nodes[node].name && test(finding);
    });
  });
  return named;
}

// Tells whether a fault that the search reports in the network accounts for a failed trial.
class NetworkFaults {
 public:
  NetworkFaults(const Journal& journal, const search::Classes& classes, const std::vector<search::SwitchFault>& faults)
      : journal_(journal),
        classes_(classes),
        faults_(faults),
        failing_pairs_(search::failing_pairs(classes, journal.readings)) {
    // A long soak has many readings, and they matter only where the network has a fault.
    if (faults.empty() && classes.failing_paths.empty()) return;
    for (const search::Reading& reading : journal.readings) {
      if (reading.ending == TrialOutcome::measured) working_.insert(stretch_of(reading.trial));
    }
  }

  bool explain(std::size_t reading) const {
    const search::Trial& trial = journal_.readings[reading].trial;
    const auto under_failing_leaf = [&](Node node) {
      return has(classes_.failing_leaves, journal_.testbed.nodes[node].leaf);
    };
    const bool on_failing_path = trial.nodes.size() == 2 && failing_pairs_.contains(search::ends_of(trial));
    if (on_failing_path || std::ranges::any_of(trial.nodes, under_failing_leaf)) return true;
    const Stretch stretch = stretch_of(trial);
    if (working_.contains(stretch)) return false;
    const auto& [leaves, rail, is_ring] = stretch;
    const auto breaks_it = [&, crosses = leaves.size() > 1, ring = is_ring](const search::SwitchFault& fault) {
      const bool broke_trials = fault.expected_gbs && !fault.busbw_gbs;
      return broke_trials && (ring || (fault.rail ? fault.rail == trial.rail : crosses));
    };
    const auto is_broken = [&](std::size_t path) { return journal_.readings[path].ending == TrialOutcome::failed; };
    return std::ranges::any_of(faults_, breaks_it) ||
           (is_ring && std::ranges::any_of(classes_.failing_paths, is_broken));
  }

 private:
  // The part of the network that a trial uses: its leaves, its rail, and whether all the nodes run together.
  using Stretch = std::tuple<std::set<std::size_t>, std::optional<std::size_t>, bool>;

  Stretch stretch_of(const search::Trial& trial) const {
    std::set<std::size_t> leaves;
    for (const Node node : trial.nodes) leaves.insert(journal_.testbed.nodes[node].leaf);
    return {leaves, trial.rail, trial.purpose == TrialPurpose::together};
  }

  const Journal& journal_;
  const search::Classes& classes_;
  const std::vector<search::SwitchFault>& faults_;
  std::set<search::NodePair> failing_pairs_;
  std::set<Stretch> working_;
};

Incident describe_incident(const Journal& journal, std::size_t index, const Finding& error) {
  const search::Reading& reading = journal.readings[index];
  const std::vector<std::string> names = names_in(journal.testbed, reading.trial.nodes);
  const std::string rail = reading.trial.rail ? fmt::format(" on rail {}", *reading.trial.rail) : "";
  return {
      .reason = fmt::format("in round {}, the trial of {}{} failed, and no other fault explains it: {}", reading.round,
                            names.size() == 2 ? join(names, " and ") : fold_hosts(names), rail, error.message),
      .next_test =
          "Check dmesg on the node for Xid, ECC, PCIe and out-of-memory errors. Then test it with --from, "
          "this result and a long --soak, which shows whether the failure returns.",
      .rail = reading.trial.rail};
}

}  // namespace

bool is_wrong_sum_or_crash(const Finding& finding) {
  return finding.id == "data.wrong"_id || finding.id == "rank.died"_id;
}

std::vector<Node> crashed_nodes(const Journal& journal, std::size_t reading) {
  return nodes_named_by(journal, reading, [](const Finding& finding) { return finding.id == "rank.died"_id; });
}

std::map<Node, Incident> find_incidents(const Journal& journal, const search::Classes& classes,
                                        const std::vector<search::SwitchFault>& switch_faults,
                                        const std::function<bool(Node)>& is_faulty) {
  const NetworkFaults network(journal, classes, switch_faults);
  std::map<Node, Incident> incidents;
  for (std::size_t index = 0; index < journal.readings.size(); ++index) {
    const std::vector<Finding>& findings = journal.details[index].findings;
    auto error = std::ranges::find_if(findings, is_wrong_sum_or_crash);
    const bool starts_on_a_node = error != findings.end();
    if (!starts_on_a_node) error = std::ranges::find_if(findings, is_run_error);
    if (error == findings.end() || (!starts_on_a_node && network.explain(index))) continue;

    // A faulty node can cause any error on its partner, except a crash. Any rank can spoil the sums of all the others.
    const search::Trial& trial = journal.readings[index].trial;
    const bool wrong_sum = std::ranges::count(findings, "data.wrong"_id, &Finding::id) != 0;
    const std::vector<Node> crashed = crashed_nodes(journal, index);
    const std::vector<Node>& causes = crashed.empty() || wrong_sum ? trial.nodes : crashed;
    if (std::ranges::any_of(causes, is_faulty)) continue;
    std::vector<Node> suspects = starts_on_a_node ? causes : nodes_named_by(journal, index, is_run_error);
    if (suspects.empty()) suspects = trial.nodes;

    Incident incident = describe_incident(journal, index, *error);
    for (const Node node : suspects) {
      if (causes.size() == 2) incident.partner = causes[causes[0] == node ? 1 : 0];
      Incident& first = incidents.try_emplace(node, incident).first->second;
      if (first.rail != incident.rail) first.rail.reset();
      if (first.partner != incident.partner) first.partner.reset();
    }
  }
  return incidents;
}

}  // namespace fabricgate::workflow
