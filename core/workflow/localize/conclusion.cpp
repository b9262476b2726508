#include "workflow/localize/conclusion.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "plan/requirements.hpp"
#include "workflow/localize/carry_over.hpp"
#include "workflow/localize/conditions.hpp"
#include "workflow/localize/network.hpp"
#include "workflow/localize/removal.hpp"
#include "workflow/localize/statuses.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow {
namespace {

using search::Health;
using search::Node;

Method method_of(const Journal& journal, const ConclusionInput& input) {
  const NodeGroup& node_group = journal.node_group;
  Method method{.check = node_group.check->name,
                .fabric = node_group.selection.plugin != nullptr ? node_group.selection.plugin->name() : "",
                .nics = node_group.settings.nics,
                .bytes = node_group.settings.max_bytes.value_or(0),
                .ranks_per_node = node_group.settings.ranks_per_node,
                .soak_seconds = input.soak_seconds,
                .gpudirect = journal.sample && journal.sample->transport.gdr_share > 0,
                .cross_rail = node_group.settings.cross_rail,
                .lanes = node_group.settings.lanes};
  if (node_group.floor && node_group.floor->origin != FloorOrigin::derived) method.floor_gbs = node_group.floor->gbs;
  if (node_group.settings.env.contains("NCCL_ALGO")) method.algorithm = node_group.settings.env.at("NCCL_ALGO");
  return method;
}

class ConclusionBuilder {
 public:
  ConclusionBuilder(const Journal& journal, const ConclusionInput& input)
      : journal_(journal),
        input_(input),
        classes_(search::classify_nodes(journal.testbed, journal.readings)),
        switch_faults_(search::judge_switches(journal.testbed, journal.layout, classes_, journal.readings)),
        statuses_(revise_statuses(journal, classes_, switch_faults_, input.earlier)),
        conditions_(journal, method_of(journal, input), classes_.level) {}

  Conclusion conclude() {
    if (journal_.soak_seconds) describe_soak();
    list_nodes();
    for (const search::SwitchFault& fault : switch_faults_) {
      found_.switches.push_back(describe_fault(journal_, fault, judgement_.findings));
      if (!fault.example_nodes.empty())
        found_.switches.back().found_with = {conditions_.of_node(fault.example_nodes.front())};
    }
    judgement_.lacks_evidence = judgement_.lacks_evidence || !found_.switches.empty();
    add_fleet_findings();
    note_cpu_limit();
    keep_findings();
    if (std::ranges::count(judgement_.findings, plan::unchecked_id, &Finding::id) != 0)
      judgement_.lacks_evidence = true;
    list_trials();
    describe_check();
    found_.complete = !journal_.cut_short;
    if (input_.earlier) carry_over(journal_, *input_.earlier, found_, judgement_);
    found_.rounds = journal_.rounds;
    found_.further_rounds = journal_.further_rounds;
    found_.healthy_list = fold_hosts(found_.healthy, max_hosts);
    found_.commands = removal_commands(found_.faulty, input_.launcher);
    if (!journal_.layout.switches.empty() && !found_.topology) found_.topology = journal_.layout;
    Conclusion conclusion{.localization = std::move(found_)};
    conclusion.result.add(std::move(judgement_));
    if (journal_.node_group.selection.tied) conclusion.result.record(Verdict::error);
    withhold_nodes_with_errors(conclusion.result, conclusion.localization);
    return conclusion;
  }

 private:
  const std::string& name(Node node) const { return journal_.testbed.nodes[node].name; }

  void describe_soak() {
    Soak& soak = found_.soak.emplace(Soak{.seconds = *journal_.soak_seconds, .rounds = journal_.soak_rounds});
    for (const search::SoakResult& result : statuses_.soak) {
      SoakedNode& soaked = soak.nodes.emplace_back(SoakedNode{.node = name(result.node),
                                                              .trials = result.trials,
                                                              .min_gbs = result.min_gbs,
                                                              .median_gbs = result.median_gbs,
                                                              .max_gbs = result.max_gbs});
      soaked.flaps = journal_.nics[result.node].flaps;
      for (const std::size_t failure : result.failures) {
        soaked.lapses_at_seconds.push_back(journal_.details[failure].at_seconds);
        soak_failures_.insert(failure);
      }
    }
    std::set<int> rounds;
    for (const std::size_t failure : search::dip_readings(journal_.testbed, classes_, journal_.readings)) {
      soak_failures_.insert(failure);
      rounds.insert(journal_.readings[failure].round);
    }
    if (rounds.empty()) return;
    judgement_.doubt({.id = "localize.dip"_id,
                      .message = "most pairs were slow or failed at once, in round " +
                                 fold_numbers({rounds.begin(), rounds.end()})});
  }

  bool has_lapsed(Node node) const {
    return statuses_.failed_in_soak.contains(node) ||
           !journal_.nics[node].flaps.value_or(std::vector<LinkFlap>()).empty();
  }

  void doubt(Node node, const std::string& reason, const std::string& next_test, const char* id) {
    const auto incident = statuses_.incidents.find(node);
    const bool has_incident = incident != statuses_.incidents.end();
    Conditions conditions = has_incident && incident->second.rail ? conditions_.of_rails(node, {*incident->second.rail})
                                                                  : conditions_.of_node(node);
    // The node was not shown to be slow, and the floor itself may be what is wrong.
    conditions.slow_below_gbs.reset();
    const bool lapsed = has_lapsed(node);
    conditions.needs_soak = has_incident || lapsed;
    if (has_incident && !lapsed && incident->second.partner) conditions.partner = name(*incident->second.partner);
    found_.undecided.push_back(name(node));
    found_.doubts.push_back({name(node), reason, next_test, {std::move(conditions)}});
    judgement_.doubt({.id = id, .node = name(node), .message = reason, .remedy = next_test});
  }

  void add_fault(Node node, FaultyNode fault) {
    fault.found_with = {conditions_.of_fault(node, fault)};
    found_.faulty.push_back(std::move(fault));
  }

  // A node with less hardware than required is faulty without any trial, even if all the other nodes lack it too.
  std::optional<FaultyNode> find_shortfall(Node node) const {
    const Subject& subject = journal_.node_group.subjects[node];
    std::vector<Finding> shortfalls;
    for (const std::vector<Finding>* findings : {&journal_.node_group.findings, &subject.readiness}) {
      std::ranges::copy_if(*findings, std::back_inserter(shortfalls), [&](const Finding& finding) {
        return plan::is_shortfall(finding) && finding.node == name(node);
      });
    }
    return shortfalls.empty() ? std::nullopt : std::optional(describe_unready(subject, shortfalls));
  }

  void list_nodes() {
    std::map<Node, search::PartDiagnosis> diagnoses;
    for (auto& diagnosis :
         search::diagnose_parts(journal_.testbed, classes_, journal_.alone_margin(), journal_.readings))
      diagnoses[diagnosis.node] = std::move(diagnosis);
    for (Node node = 0; node < statuses_.nodes.size(); ++node) {
      if (journal_.node_group.subjects[node].dropped) continue;
      search::NodeStatus& status = statuses_.nodes[node];
      const std::string& absence = journal_.node_group.subjects[node].absence;
      if (status.health == Health::faulty) {
        const bool steady = diagnoses.contains(node);
        add_fault(node,
                  describe_fault(journal_, status, classes_.level.value_or(search::Level()),
                                 steady ? diagnoses[node] : search::PartDiagnosis{node}, !steady, judgement_.findings));
      } else if (auto shortfall = find_shortfall(node)) {
        status.health = Health::faulty;
        add_fault(node, std::move(*shortfall));
      } else if (!absence.empty()) {
        status.health = Health::undecided;
        doubt(node, absence, "Fix that, then test the node with --from and this result.", "localize.absent"_id);
      } else if (status.health == Health::undecided && journal_.cut_short && !statuses_.incidents.contains(node) &&
                 !has_lapsed(node)) {
        doubt(node, "the search stopped before it had classified this node", "Continue with --from and this result.",
              "localize.undecided"_id);
      } else if (status.health == Health::undecided) {
        doubt(node, status.reason, status.next_test, "localize.undecided"_id);
      } else {
        found_.healthy.push_back(name(node));
      }
    }
  }

  void add_fleet_findings() {
    const NodeGroup& node_group = journal_.node_group;
    if (journal_.cut_short) judgement_.doubt(*journal_.cut_short);
    std::set<Node> failing;
    std::string reason;
    for (std::size_t index = 0; index < journal_.readings.size() && !classes_.level; ++index) {
      if (journal_.readings[index].ending != TrialOutcome::failed) continue;
      failing.insert(journal_.readings[index].trial.nodes.begin(), journal_.readings[index].trial.nodes.end());
      reason = journal_.details[index].reason;
    }
    const auto present = std::ranges::count(journal_.testbed.nodes, true, &search::NodeInfo::present);
    if (classes_.all_slow && present > 2) {
      judgement_.findings.push_back(
          {.id = "localize.all-slow"_id,
           .message = fmt::format("the nodes are all equally slow: a pair reaches {} GB/s, below the floor of {} GB/s",
                                  format_figure(classes_.level->typical_gbs), format_figure(node_group.floor->gbs))});
    } else if (failing.size() > 2 && !journal_.cut_short) {
      judgement_.findings.push_back({.id = "localize.all-fail"_id,
                                     .message = "no pair completed " + one_operation_of(node_group) +
                                                " successfully; the last error was: " + reason});
    }
    list_network_faults({.testbed = journal_.testbed,
                         .readings = journal_.readings,
                         .classes = classes_,
                         .has_topology = !journal_.layout.switches.empty(),
                         .conditions_of = [this](Node node) { return conditions_.of_node(node); }},
                        found_, judgement_);
    if (node_group.floor || !classes_.level) return;
    Finding finding{.id = "speed.not-judged"_id,
                    .severity = Severity::info,
                    .message = "there is no floor, so the nodes were only compared with each other" +
                               (node_group.why_no_floor.empty() ? "" : ": " + node_group.why_no_floor),
                    .remedy = "Give a pair's floor with --min-busbw, a recipe or a baseline."};
    if (node_group.check->engine == Engine::nccl) return judgement_.doubt(finding);
    judgement_.findings.push_back(finding);
  }

  void note_cpu_limit() {
    const auto limited = std::ranges::count_if(journal_.readings, [](const search::Reading& reading) {
      return reading.cpu_bound && reading.trial.purpose != TrialPurpose::alone;
    });
    if (limited == 0) return;
    judgement_.findings.push_back({.id = "speed.cpu-bound"_id,
                                   .severity = Severity::info,
                                   .message = fmt::format("the CPU set the speed in {} of {}, so the network may be "
                                                          "faster; none of those counts against a node or a switch",
                                                          limited, counted(journal_.readings.size(), "trial"))});
  }

  // Copies the nodes' and the trials' findings into the result. A trial's error may have been caused by the partner, so
  // an error stays an error only on a faulty node, and otherwise becomes a warning.
  void keep_findings() {
    judgement_.add(journal_.node_group.findings);
    std::set<std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>> seen;
    const auto keep = [&](Finding finding, Health health) {
      if (health != Health::faulty && is_error(finding)) finding.severity = Severity::warning;
      if (seen.emplace(finding.id, finding.node, finding.device).second)
        judgement_.findings.push_back(std::move(finding));
    };
    for (Node node = 0; node < statuses_.nodes.size(); ++node) {
      for (const Finding& finding : journal_.node_group.subjects[node].readiness)
        keep(finding, statuses_.nodes[node].health);
    }
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Node>& nodes = journal_.readings[index].trial.nodes;
      const bool explained =
          std::ranges::any_of(nodes, [&](Node node) { return statuses_.nodes[node].health == Health::faulty; });
      for (const Finding& finding : journal_.details[index].findings) {
        const auto named = std::ranges::find_if(nodes, [&](Node node) { return name(node) == finding.node; });
        if (named == nodes.end() && !explained) keep(finding, Health::undecided);
        if (named != nodes.end() && statuses_.nodes[*named].health != Health::healthy)
          keep(finding, statuses_.nodes[*named].health);
      }
    }
  }

  void list_trials() {
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const search::Reading& reading = journal_.readings[index];
      const bool passed_in_soak = reading.trial.purpose == TrialPurpose::soak &&
                                  reading.ending == TrialOutcome::measured && !soak_failures_.contains(index);
      if (!passed_in_soak) found_.trials.push_back(describe_trial(journal_, index));
    }
  }

  // The result has a single check, which shows the fastest pair.
  void describe_check() {
    const NodeGroup& node_group = journal_.node_group;
    CheckResult& check = judgement_.check = journal_.sample.value_or(CheckResult());
    check.name = node_group.check->name;
    check.engine = node_group.check->engine;
    check.staged = journal_.staged;
    check.cross_rail = node_group.settings.cross_rail;
    if (node_group.selection.plugin != nullptr) check.fabric = node_group.selection.plugin->name();
    check.completed = !journal_.cut_short && journal_.sample;
    check.floor = node_group.floor;
    check.floor_gbs = journal_.testbed.floor_gbs;
    found_.method = method_of(journal_, input_);
    if (!classes_.level) return;
    found_.typical_gbs = classes_.level->typical_gbs;
    found_.slow_below_gbs = classes_.level->slow_below_gbs;
  }

  const Journal& journal_;
  const ConclusionInput& input_;
  search::Classes classes_;
  std::vector<search::SwitchFault> switch_faults_;
  RevisedStatuses statuses_;
  ConditionsRecorder conditions_;
  std::set<std::size_t> soak_failures_;  // indices of the soak's slow or failed readings
  Judgement judgement_;
  Localization found_;
};

}  // namespace

Conclusion conclude_search(const Journal& journal, const ConclusionInput& input) {
  return ConclusionBuilder(journal, input).conclude();
}

void withhold_nodes_with_errors(Result& result, Localization& search) {
  std::map<std::string, std::string> errors;
  for (const Finding& finding : result.findings) {
    if (!is_error(finding)) continue;
    if (finding.node) errors.try_emplace(*finding.node, finding.message);
    for (const Spot& place : finding.places) errors.try_emplace(place.node, finding.message);
  }
  std::vector<Finding> findings;
  std::erase_if(search.healthy, [&](const std::string& node) {
    if (!errors.contains(node)) return false;
    const Doubt& doubt =
        search.doubts.emplace_back(Doubt{.node = node,
                                         .reason = "the node has an error: " + errors.at(node),
                                         .next_test = "Fix that, then test the node with --from and this result.",
                                         .found_with = {{.method = search.method.value_or(Method())}}});
    search.undecided.push_back(node);
    findings.push_back({.id = "localize.undecided"_id,
                        .severity = Severity::warning,
                        .node = node,
                        .message = doubt.reason,
                        .remedy = doubt.next_test});
    return true;
  });
  if (findings.empty()) return;
  search.healthy_list = fold_hosts(search.healthy, max_hosts);
  result.add(findings);
}

TrialResult describe_trial(const Journal& journal, std::size_t reading) {
  const auto& [trial, round, ending, busbw_gbs, cpu_bound] = journal.readings[reading];
  TrialResult described{.round = round,
                        .purpose = trial.purpose,
                        .nodes = names_in(journal.testbed, trial.nodes),
                        .rail = trial.rail,
                        .ending = ending};
  if (ending == TrialOutcome::measured) described.busbw_gbs = busbw_gbs;
  if (ending != TrialOutcome::measured) described.reason = journal.details[reading].reason;
  return described;
}

std::vector<std::string> names_in(const search::Testbed& testbed, const std::vector<Node>& nodes) {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [&](Node node) { return testbed.nodes[node].name; });
  return names;
}

}  // namespace fabricgate::workflow
