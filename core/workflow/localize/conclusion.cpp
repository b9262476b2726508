#include "workflow/localize/conclusion.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "plan/requirements.hpp"
#include "workflow/localize/carry_over.hpp"
#include "workflow/localize/conditions.hpp"
#include "workflow/localize/incidents.hpp"
#include "workflow/localize/nodes/soak.hpp"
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
        statuses_(classes_.nodes),
        conditions_(journal, method_of(journal, input), classes_.level) {}

  Conclusion conclude() {
    if (journal_.soak_seconds) apply_soak();
    apply_link_flaps();
    apply_unreliable_partners();
    apply_lone_pair_rule();
    const auto switch_faults = search::judge_switches(journal_.testbed, journal_.layout, classes_, journal_.readings);
    apply_unused_nics();
    explain_untested_rails();
    apply_incidents(switch_faults);
    list_nodes();
    for (const search::SwitchFault& fault : switch_faults) {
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
    found_.commands = removal_commands(journal_.node_group, found_.faulty, input_.launcher);
    if (!journal_.layout.switches.empty() && !found_.topology) found_.topology = journal_.layout;
    Conclusion conclusion{.localization = std::move(found_)};
    conclusion.result.add(std::move(judgement_));
    if (journal_.node_group.selection.tied) conclusion.result.record(Verdict::error);
    withhold_nodes_with_errors(conclusion.result, conclusion.localization);
    return conclusion;
  }

 private:
  const std::string& name(Node node) const { return journal_.testbed.nodes[node].name; }

  void apply_soak() {
    Soak& soak = found_.soak.emplace(Soak{.seconds = *journal_.soak_seconds, .rounds = journal_.soak_rounds});
    for (const search::SoakResult& result : search::judge_soak(journal_.testbed, classes_, journal_.readings)) {
      SoakedNode& soaked = soak.nodes.emplace_back(SoakedNode{.node = name(result.node),
                                                              .trials = result.trials,
                                                              .min_gbs = result.min_gbs,
                                                              .median_gbs = result.median_gbs,
                                                              .max_gbs = result.max_gbs});
      soaked.flaps = journal_.nics[result.node].flaps;
      for (const std::size_t failure : result.failures) {
        soaked.lapses_at_seconds.push_back(journal_.details[failure].at_seconds);
        soak_failures_.insert(failure);
        failed_in_soak_.insert(result.node);
      }
      statuses_[result.node] = result.status;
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

  // A node whose counters show a link flap is not healthy. It is faulty only if the link flapped with two healthy
  // partners, as for any other failure; otherwise it is undecided.
  void apply_link_flaps() {
    const auto steady = [&](Node node) {
      return statuses_[node].health == Health::healthy &&
             journal_.nics[node].flaps.value_or(std::vector<LinkFlap>()).empty();
    };
    std::map<Node, std::map<Node, std::size_t>> flapped_with;
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Node>& pair = journal_.readings[index].trial.nodes;
      const std::optional<Node> node = journal_.details[index].flapped;
      if (!node || pair.size() != 2) continue;
      if (const Node partner = pair[pair[0] == *node ? 1 : 0]; steady(partner)) flapped_with[*node][partner] = index;
    }
    for (Node node = 0; node < statuses_.size(); ++node) {
      search::NodeStatus& status = statuses_[node];
      const auto& flaps = journal_.nics[node].flaps;
      if (!flaps || flaps->empty() || status.health == Health::faulty) continue;
      status.health = flapped_with[node].size() >= 2 ? Health::faulty : Health::undecided;
      status.reason = "the link of " + flaps->front().nic + " went down during the search";
      status.next_test = "Run a longer --soak, to see whether the link goes down again.";
      for (const auto& [partner, index] : flapped_with[node]) status.failed_readings.push_back(index);
    }
  }

  // A node that may have caused an unexplained error is undecided, however many other trials it passed.
  void apply_incidents(const std::vector<search::SwitchFault>& switch_faults) {
    std::set<std::string> faulty_before;
    if (input_.earlier) {
      for (const FaultyNode& fault : input_.earlier->faulty) faulty_before.insert(fault.node);
    }
    const auto is_faulty = [&](Node node) {
      const Health health = statuses_[node].health;
      return health == Health::faulty || std::ranges::any_of(journal_.node_group.subjects[node].readiness, is_error) ||
             (health != Health::healthy && faulty_before.contains(name(node)));
    };
    incidents_ = find_incidents(journal_, classes_, switch_faults, is_faulty);
    // A node that never completed a trial has a steady fault. The node search has said why it is still undecided.
    std::erase_if(incidents_, [&](const auto& entry) {
      const search::NodeStatus& status = classes_.nodes[entry.first];
      return !status.busbw_gbs && !journal_.cut_short && journal_.testbed.nodes[entry.first].present;
    });
    for (const auto& [node, incident] : incidents_) {
      if (statuses_[node].health == Health::faulty) continue;
      statuses_[node].health = Health::undecided;
      statuses_[node].reason = incident.reason;
      statuses_[node].next_test = incident.next_test;
    }
  }

  // A partner that later failed in the soak, or flapped, is no longer known to be good, so other nodes' failures with
  // that partner no longer count. Nor does a crash of only the partner's rank. A faulty node that is left with fewer
  // than two good partners becomes undecided.
  void apply_unreliable_partners() {
    const auto is_good = [&, before = statuses_](Node node) {
      const auto& flaps = journal_.nics[node].flaps;
      return before[node].health == Health::healthy || (!failed_in_soak_.contains(node) && (!flaps || flaps->empty()));
    };
    for (Node node = 0; node < statuses_.size(); ++node) {
      search::NodeStatus& status = statuses_[node];
      if (status.health != Health::faulty) continue;
      std::set<Node> good_partners;
      std::erase_if(status.failed_readings, [&](std::size_t index) {
        const std::vector<Node>& pair = journal_.readings[index].trial.nodes;
        const Node partner = pair[pair[0] == node ? 1 : 0];
        const bool counts = is_good(partner) && crashed_nodes(journal_, index) != std::vector{partner};
        if (counts) good_partners.insert(partner);
        return !counts;
      });
      if (good_partners.size() >= 2) continue;
      status.health = Health::undecided;
      status.reason = "the node failed, but with partners that crashed, later failed in the soak or had link flaps";
      status.next_test = "Test it with two healthy nodes, while the fabric carries no other traffic.";
    }
  }

  // A single pair has no other pairs to be compared with, so it is healthy only if it meets a floor.
  void apply_lone_pair_rule() {
    const auto took_part = [](const search::NodeStatus& status) { return status.busbw_gbs.has_value(); };
    if (std::ranges::count_if(statuses_, took_part) != 2 || (journal_.testbed.floor_gbs && !classes_.all_slow)) return;
    for (search::NodeStatus& status : statuses_) {
      if (!took_part(status) || (!classes_.all_slow && status.health != Health::healthy)) continue;
      // If other nodes were found faulty, this pair did have something to be compared with.
      if (!classes_.all_slow && std::ranges::count(statuses_, Health::faulty, &search::NodeStatus::health) != 0) return;
      status.health = Health::undecided;
      status.reason = classes_.all_slow
                          ? "the pair is below the floor, and with two nodes the search cannot tell which is at fault"
                          : "with only two nodes, the search cannot tell which would be at fault, "
                            "and with no floor it cannot tell whether the pair is slow";
      status.next_test = "Repeat the search with two more nodes that are known to be healthy.";
    }
  }

  // A pass says nothing about the NICs that the collective leaves idle.
  void apply_unused_nics() {
    if (!uses_one_nic(*journal_.node_group.check)) return;
    for (Node node = 0; node < statuses_.size(); ++node) {
      const std::vector<std::optional<Nic>>& rails = journal_.node_group.subjects[node].rails;
      const auto passed = [](const BusyNic& busy) { return busy.best_gbs > 0; };
      search::NodeStatus& status = statuses_[node];
      if (status.health != Health::healthy || rails.size() < 2 ||
          std::ranges::count_if(journal_.nics[node].busy, passed) >= std::ssize(rails))
        continue;
      status.health = Health::undecided;
      status.reason =
          "the node passed, but a send-receive between two nodes tests only one of its " + counted(rails.size(), "NIC");
      status.next_test = "Start a new search with --collective all_reduce or alltoall, which use every NIC.";
    }
  }

  // A pair with no path between rails to test is inconclusive, and that is why its nodes are undecided.
  void explain_untested_rails() {
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Finding>& findings = journal_.details[index].findings;
      const auto cause = std::ranges::find_if(findings, [](const Finding& finding) {
        return finding.id == "rails.isolated"_id || finding.id == "rails.single"_id;
      });
      if (cause == findings.end()) continue;
      for (const Node node : journal_.readings[index].trial.nodes) {
        search::NodeStatus& status = statuses_[node];
        if (status.health != Health::undecided || classes_.nodes[node].busbw_gbs) continue;
        status.reason = cause->id == "rails.isolated"_id
                            ? "no traffic passed between the rails of the node's pairs"
                            : "the node's pairs had only one rail, so --cross-rail had nothing to test";
        status.next_test = "If the fabric is built that way, start a new search without --cross-rail.";
      }
    }
  }

  void doubt(Node node, const std::string& reason, const std::string& next_test, const char* id) {
    const auto incident = incidents_.find(node);
    const bool has_incident = incident != incidents_.end();
    Conditions conditions = has_incident && incident->second.rail ? conditions_.of_rails(node, {*incident->second.rail})
                                                                  : conditions_.of_node(node);
    // The node was not shown to be slow, and the floor itself may be what is wrong.
    conditions.slow_below_gbs.reset();
    const bool lapsed =
        failed_in_soak_.contains(node) || !journal_.nics[node].flaps.value_or(std::vector<LinkFlap>()).empty();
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
    FaultyNode fault{.node = name(node)};
    for (const std::vector<Finding>* findings :
         {&journal_.node_group.findings, &journal_.node_group.subjects[node].readiness}) {
      for (const Finding& finding : *findings) {
        if (!plan::is_shortfall(finding) || finding.node != fault.node) continue;
        fault.ticket.insert(fault.ticket.end(),
                            {"On " + fault.node + ", " + finding.message + ".", "Next: " + finding.remedy});
      }
    }
    return fault.ticket.empty() ? std::nullopt : std::optional(fault);
  }

  void list_nodes() {
    std::map<Node, search::PartDiagnosis> diagnoses;
    for (auto& diagnosis :
         search::diagnose_parts(journal_.testbed, classes_, journal_.alone_margin(), journal_.readings))
      diagnoses[diagnosis.node] = std::move(diagnosis);
    for (Node node = 0; node < statuses_.size(); ++node) {
      search::NodeStatus& status = statuses_[node];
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
      } else if (status.health == Health::undecided && journal_.cut_short && !incidents_.contains(node)) {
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
    for (const std::size_t index : classes_.failing_paths) {
      std::vector<Node> pair = journal_.readings[index].trial.nodes;
      std::ranges::sort(pair);
      const std::vector<std::string> names = names_in(journal_.testbed, pair);
      if (std::ranges::count(found_.paths, names, &FailingPath::nodes) != 0) continue;
      found_.paths.push_back({.nodes = names, .found_with = {conditions_.of_node(pair.front())}});
      judgement_.doubt(
          {.id = "localize.path"_id,
           .message = join(names, " and ") + " pass with other partners, but fail with each other",
           .remedy = journal_.layout.switches.empty()
                         ? "The fault is in the network between them. Give --topology to test the switches."
                         : "The fault is in the network between them. Check the links between their switches."});
    }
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
    for (Node node = 0; node < statuses_.size(); ++node) {
      for (const Finding& finding : journal_.node_group.subjects[node].readiness) keep(finding, statuses_[node].health);
    }
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Node>& nodes = journal_.readings[index].trial.nodes;
      const bool explained =
          std::ranges::any_of(nodes, [&](Node node) { return statuses_[node].health == Health::faulty; });
      for (const Finding& finding : journal_.details[index].findings) {
        const auto named = std::ranges::find_if(nodes, [&](Node node) { return name(node) == finding.node; });
        if (named == nodes.end() && !explained) keep(finding, Health::undecided);
        if (named != nodes.end() && statuses_[*named].health != Health::healthy)
          keep(finding, statuses_[*named].health);
      }
    }
  }

  void list_trials() {
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const auto& [trial, round, ending, busbw_gbs, cpu_bound] = journal_.readings[index];
      if (trial.purpose == TrialPurpose::soak && ending == TrialOutcome::measured && !soak_failures_.contains(index))
        continue;
      TrialResult& listed = found_.trials.emplace_back(TrialResult{.round = round,
                                                                   .purpose = trial.purpose,
                                                                   .nodes = names_in(journal_.testbed, trial.nodes),
                                                                   .rail = trial.rail,
                                                                   .ending = ending});
      if (ending == TrialOutcome::measured) listed.busbw_gbs = busbw_gbs;
      if (ending != TrialOutcome::measured) listed.reason = journal_.details[index].reason;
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
  std::vector<search::NodeStatus> statuses_;  // starts as `classes_.nodes`; the apply_* steps revise it
  ConditionsRecorder conditions_;
  std::map<Node, Incident> incidents_;
  std::set<std::size_t> soak_failures_;  // indices of the soak's slow or failed readings
  std::set<Node> failed_in_soak_;        // nodes that were slow or failed in the soak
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

std::vector<std::string> names_in(const search::Testbed& testbed, const std::vector<Node>& nodes) {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [&](Node node) { return testbed.nodes[node].name; });
  return names;
}

}  // namespace fabricgate::workflow
