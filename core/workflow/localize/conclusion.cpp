#include "workflow/localize/conclusion.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "plan/requirements.hpp"
#include "workflow/localize/nodes/soak.hpp"
#include "workflow/localize/retest.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow {
namespace {

using search::Health;
using search::Node;

class Concluder {
 public:
  Concluder(const Journal& journal, const ConclusionInput& input)
      : journal_(journal),
        hindsight_(input),
        classes_(search::class_nodes(journal.field, journal.readings)),
        standings_(classes_.nodes) {}

  Conclusion conclude() {
    if (journal_.soak_seconds) weigh_soak();
    weigh_flaps();
    weigh_own_errors();
    weigh_witnesses();
    weigh_lone_pair();
    list_nodes();
    for (const auto& fault : search::judge_switches(journal_.field, journal_.layout, classes_, journal_.readings))
      found_.switches.push_back(describe_fault(journal_, fault, judgement_.findings));
    judgement_.lacks_evidence = judgement_.lacks_evidence || !found_.switches.empty();
    speak_of_the_fleet();
    keep_findings();
    if (std::ranges::count(judgement_.findings, plan::unchecked_id, &Finding::id) != 0)
      judgement_.lacks_evidence = true;
    list_trials();
    describe_check();
    found_.complete = !journal_.cut_short;
    if (hindsight_.earlier) carry_over(*hindsight_.earlier, found_, judgement_);
    found_.rounds = journal_.rounds;
    found_.further_rounds = journal_.further_rounds;
    found_.healthy_list = fold_hosts(found_.healthy, max_hosts);
    found_.commands = removal_commands(found_.faulty, hindsight_.launcher);
    if (!journal_.layout.switches.empty() && !found_.topology) found_.topology = journal_.layout;
    Conclusion conclusion{.localization = std::move(found_)};
    conclusion.result.add(std::move(judgement_));
    if (journal_.node_group.selection.tied) conclusion.result.verdict = Verdict::error;
    return conclusion;
  }

 private:
  const std::string& name(Node node) const { return journal_.field.members[node].name; }

  void weigh_soak() {
    Soak& soak = found_.soak.emplace(Soak{*journal_.soak_seconds, journal_.soak_rounds});
    for (const search::Endurance& endurance : search::judge_soak(journal_.field, classes_, journal_.readings)) {
      SoakedNode& soaked = soak.nodes.emplace_back(SoakedNode{name(endurance.node), endurance.trials, endurance.min_gbs,
                                                              endurance.median_gbs, endurance.max_gbs});
      soaked.flaps = journal_.nics[endurance.node].flaps;
      for (const std::size_t lapse : endurance.lapses) {
        soaked.lapses_at_seconds.push_back(journal_.remarks[lapse].at_seconds);
        lapses_.insert(lapse);
        unsteady_.insert(endurance.node);
      }
      standings_[endurance.node] = endurance.standing;
    }
    std::set<int> rounds;
    for (const std::size_t lapse : search::fabric_lapses(journal_.field, classes_, journal_.readings)) {
      lapses_.insert(lapse);
      rounds.insert(journal_.readings[lapse].round);
    }
    if (rounds.empty()) return;
    judgement_.doubt({.id = "localize.dip"_id,
                      .message = "most pairs were slow or failed at once, in round " +
                                 fold_numbers({rounds.begin(), rounds.end()})});
  }

  // A node's own counter says that its link went down. It is held to the same rule: two healthy partners.
  void weigh_flaps() {
    const auto steady = [&](Node node) {
      return standings_[node].health == Health::healthy &&
             journal_.nics[node].flaps.value_or(std::vector<LinkFlap>()).empty();
    };
    std::map<Node, std::map<Node, std::size_t>> flapped_with;
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Node>& pair = journal_.readings[index].trial.nodes;
      const std::optional<Node> node = journal_.remarks[index].flapped;
      if (!node || pair.size() != 2) continue;
      if (const Node partner = pair[pair[0] == *node ? 1 : 0]; steady(partner)) flapped_with[*node][partner] = index;
    }
    for (Node node = 0; node < standings_.size(); ++node) {
      search::Standing& standing = standings_[node];
      const auto& flaps = journal_.nics[node].flaps;
      if (!flaps || flaps->empty() || standing.health == Health::faulty) continue;
      standing.health = flapped_with[node].size() >= 2 ? Health::faulty : Health::undecided;
      standing.doubt = "the link of " + flaps->front().nic + " went down during the search";
      standing.next_test = "Run a longer --soak, to see whether it does so again.";
      for (const auto& [partner, index] : flapped_with[node]) standing.against.push_back(index);
    }
  }

  // A node is classed by its pairs. If a later trial shows an error of its own, other pairs may clear that rail or
  // link, but they do not clear the node. Hangs, time-outs and counters are left out, because a fault in the network
  // causes those on healthy nodes too.
  void weigh_own_errors() {
    const auto is_own_error = [](const Finding& finding) {
      return is_error(finding) && finding.id != "rank.hang"_id && finding.id != "run.timeout"_id &&
             !finding.id.starts_with("counters.");
    };
    const auto is_faulty = [&](Node node) { return standings_[node].health == Health::faulty; };
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const search::Trial& trial = journal_.readings[index].trial;
      if (trial.purpose == TrialPurpose::node || trial.purpose == TrialPurpose::soak ||
          std::ranges::any_of(trial.nodes, is_faulty))
        continue;
      for (const Finding& finding : journal_.remarks[index].findings) {
        const auto named = std::ranges::find_if(trial.nodes, [&](Node node) { return name(node) == finding.node; });
        if (!is_own_error(finding) || named == trial.nodes.end() || standings_[*named].health != Health::healthy)
          continue;
        search::Standing& standing = standings_[*named];
        standing.health = Health::undecided;
        standing.doubt = "its pairs passed, but it failed a later trial: " + finding.message;
        standing.next_test = "Run `fabricgate doctor` on it, then test it with --from and this result.";
      }
    }
  }

  // A partner that has since lapsed or flapped is no longer known to be good, and what it showed falls with it.
  void weigh_witnesses() {
    const auto is_good = [&, before = standings_](Node node) {
      const auto& flaps = journal_.nics[node].flaps;
      return before[node].health == Health::healthy || (!unsteady_.contains(node) && (!flaps || flaps->empty()));
    };
    for (Node node = 0; node < standings_.size(); ++node) {
      search::Standing& standing = standings_[node];
      if (standing.health != Health::faulty) continue;
      std::set<Node> witnesses;
      std::erase_if(standing.against, [&](std::size_t index) {
        const std::vector<Node>& pair = journal_.readings[index].trial.nodes;
        const Node partner = pair[pair[0] == node ? 1 : 0];
        if (is_good(partner)) witnesses.insert(partner);
        return !is_good(partner);
      });
      if (witnesses.size() >= 2) continue;
      standing.health = Health::undecided;
      standing.doubt = "it failed with partners that have since been unsteady themselves";
      standing.next_test = "Run it with two steady nodes, on a quiet fabric.";
    }
  }

  // A single pair has no fleet to be held against, so only a floor that it meets can clear it.
  void weigh_lone_pair() {
    const auto took_part = [](const search::Standing& standing) { return standing.busbw_gbs.has_value(); };
    if (std::ranges::count_if(standings_, took_part) != 2 || (journal_.field.floor_gbs && !classes_.all_slow)) return;
    for (search::Standing& standing : standings_) {
      if (!took_part(standing) || (!classes_.all_slow && standing.health != Health::healthy)) continue;
      // Where others failed with them, their soundness was shown by contrast.
      if (!classes_.all_slow && std::ranges::count(standings_, Health::faulty, &search::Standing::health) != 0) return;
      standing.health = Health::undecided;
      standing.doubt = classes_.all_slow
                           ? "the pair is below the floor, and with two nodes the search cannot tell which is at fault"
                           : "with two nodes and no floor, the search cannot tell whether they are slow, and cannot "
                             "tell which would be at fault";
      standing.next_test = "Add two healthy nodes.";
    }
  }

  void doubt(const std::string& node, const std::string& reason, const std::string& next_test, const char* id) {
    found_.undecided.push_back(node);
    found_.doubts.push_back({node, reason, next_test});
    judgement_.doubt({.id = id, .node = node, .message = reason, .remedy = next_test});
  }

  // No partner is needed to show that a node has less than it must, and nodes that are all alike may all have less.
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
    std::map<Node, search::Dissection> dissections;
    for (auto& dissection : search::dissect(journal_.field, classes_, journal_.alone_margin(), journal_.readings))
      dissections[dissection.node] = std::move(dissection);
    for (Node node = 0; node < standings_.size(); ++node) {
      search::Standing& standing = standings_[node];
      const std::string& absence = journal_.node_group.subjects[node].absence;
      if (standing.health == Health::faulty) {
        const bool steady = dissections.contains(node);
        found_.faulty.push_back(describe_fault(journal_, standing, classes_.level.value_or(search::Level()),
                                               steady ? dissections[node] : search::Dissection{node}, !steady,
                                               judgement_.findings));
      } else if (auto shortfall = find_shortfall(node)) {
        standing.health = Health::faulty;
        found_.faulty.push_back(std::move(*shortfall));
      } else if (!absence.empty()) {
        standing.health = Health::undecided;
        doubt(name(node), absence, "Set that right, then test it with --from and this result.", "localize.absent"_id);
      } else if (standing.health == Health::undecided && journal_.cut_short) {
        doubt(name(node), "the search had not decided it when it stopped", "Go on with --from and this result.",
              "localize.undecided"_id);
      } else if (standing.health == Health::undecided) {
        doubt(name(node), standing.doubt, standing.next_test, "localize.undecided"_id);
      } else {
        found_.healthy.push_back(name(node));
      }
    }
  }

  void speak_of_the_fleet() {
    const NodeGroup& node_group = journal_.node_group;
    if (journal_.cut_short) judgement_.doubt(*journal_.cut_short);
    std::set<Node> failing;
    std::string reason;
    for (std::size_t index = 0; index < journal_.readings.size() && !classes_.level; ++index) {
      if (journal_.readings[index].ending != TrialOutcome::failed) continue;
      failing.insert(journal_.readings[index].trial.nodes.begin(), journal_.readings[index].trial.nodes.end());
      reason = journal_.remarks[index].reason;
    }
    const auto present = std::ranges::count(journal_.field.members, true, &search::Member::present);
    if (classes_.all_slow && present > 2) {
      judgement_.findings.push_back(
          {.id = "localize.all-slow"_id,
           .message = fmt::format("the nodes are all equally slow: a pair reaches {} GB/s, below the floor of {} GB/s",
                                  format_figure(classes_.level->typical_gbs), format_figure(node_group.floor->gbs))});
    } else if (failing.size() > 2 && !journal_.cut_short) {
      judgement_.findings.push_back(
          {.id = "localize.all-fail"_id, .message = "no pair completed a sound all-reduce; the last said: " + reason});
    }
    for (const std::size_t index : classes_.failing_paths) {
      judgement_.doubt({.id = "localize.path"_id,
                        .message = join(names_in(journal_.field, journal_.readings[index].trial.nodes), " and ") +
                                   " are sound with other partners, but not with each other",
                        .remedy = journal_.layout.switches.empty()
                                      ? "The fault lies between them. Give --topology, so that the switches are tested."
                                      : "The fault lies between them. Check the links between their switches."});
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

  // What a trial found may have come from the partner, so it is an error only on a node that is shown faulty.
  void keep_findings() {
    judgement_.add(journal_.node_group.findings);
    std::set<std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>> seen;
    const auto keep = [&](Finding finding, Health health) {
      if (health != Health::faulty && is_error(finding)) finding.severity = Severity::warning;
      if (seen.emplace(finding.id, finding.node, finding.device).second)
        judgement_.findings.push_back(std::move(finding));
    };
    for (Node node = 0; node < standings_.size(); ++node) {
      for (const Finding& finding : journal_.node_group.subjects[node].readiness)
        keep(finding, standings_[node].health);
    }
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const std::vector<Node>& nodes = journal_.readings[index].trial.nodes;
      const bool explained =
          std::ranges::any_of(nodes, [&](Node node) { return standings_[node].health == Health::faulty; });
      for (const Finding& finding : journal_.remarks[index].findings) {
        const auto named = std::ranges::find_if(nodes, [&](Node node) { return name(node) == finding.node; });
        if (named == nodes.end() && !explained) keep(finding, Health::undecided);
        if (named != nodes.end() && standings_[*named].health != Health::healthy)
          keep(finding, standings_[*named].health);
      }
    }
  }

  void list_trials() {
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      const auto& [trial, round, ending, busbw_gbs] = journal_.readings[index];
      if (trial.purpose == TrialPurpose::soak && ending == TrialOutcome::measured && !lapses_.contains(index)) continue;
      TrialResult& listed = found_.trials.emplace_back(
          TrialResult{round, trial.purpose, names_in(journal_.field, trial.nodes), trial.rail, ending});
      if (ending == TrialOutcome::measured) listed.busbw_gbs = busbw_gbs;
      if (ending != TrialOutcome::measured) listed.reason = journal_.remarks[index].reason;
    }
  }

  // The check stands for a sound pair.
  void describe_check() {
    const NodeGroup& node_group = journal_.node_group;
    CheckResult& check = judgement_.check = journal_.sample.value_or(CheckResult());
    check.name = node_group.check->name;
    check.engine = node_group.check->engine;
    check.staged = journal_.staged;
    if (node_group.selection.plugin != nullptr) check.fabric = node_group.selection.plugin->name();
    check.completed = !journal_.cut_short && journal_.sample;
    check.floor = node_group.floor;
    check.floor_gbs = journal_.field.floor_gbs;
    found_.method = {check.name,
                     check.fabric.value_or(""),
                     node_group.settings.nics,
                     node_group.settings.max_bytes.value_or(0),
                     node_group.settings.ranks_per_node,
                     std::nullopt,
                     hindsight_.soak_seconds};
    if (node_group.floor && node_group.floor->origin != FloorOrigin::derived)
      found_.method->floor_gbs = node_group.floor->gbs;
    if (!classes_.level) return;
    found_.typical_gbs = classes_.level->typical_gbs;
    found_.slow_below_gbs = classes_.level->slow_below_gbs;
  }

  const Journal& journal_;
  const ConclusionInput& hindsight_;
  search::Classes classes_;
  std::vector<search::Standing> standings_;  // the classes, with what the soak and the counters add
  std::set<std::size_t> lapses_;
  std::set<Node> unsteady_;  // that lapsed in the soak
  Judgement judgement_;
  Localization found_;
};

}  // namespace

Conclusion conclude_search(const Journal& journal, const ConclusionInput& input) {
  return Concluder(journal, input).conclude();
}

std::vector<std::string> names_in(const search::Field& field, const std::vector<Node>& nodes) {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [&](Node node) { return field.members[node].name; });
  return names;
}

}  // namespace fabricgate::workflow
