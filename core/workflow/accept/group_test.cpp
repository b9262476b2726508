// A test of fixed groups that run side by side. A group that is slow or fails runs again, and fails the test if it
// does so twice. That blames a node only where the node was the whole group.
#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "workflow/accept/tests.hpp"
#include "workflow/localize/conclusion.hpp"
#include "workflow/localize/incidents.hpp"
#include "workflow/localize/switches/common.hpp"

namespace fabricgate::workflow::accept {
namespace {

using search::Node;
using Nodes = std::vector<Node>;

struct Group {
  Nodes nodes;
  search::PathReadings tries;
  std::optional<Floor> floor;

  double least_gbs() const { return floor ? floor->gbs : 0; }
  bool passed() const { return tries.reaches(least_gbs()); }
  bool failed() const { return tries.twice_below(least_gbs()); }
};

// Splits the nodes into groups of at least `size`, keeping the nodes of a leaf together. Empty if there would be only
// one, since that is the whole cluster.
std::vector<Nodes> split_evenly(const search::Testbed& testbed, Nodes nodes, std::size_t size) {
  std::ranges::stable_sort(nodes, {}, [&](Node node) { return testbed.nodes[node].leaf; });
  if (size == 0) return nodes.size() > 2 ? std::vector<Nodes>{nodes} : std::vector<Nodes>();
  const std::size_t count = nodes.size() / size;
  std::vector<Nodes> groups(count > 1 ? count : 0);
  for (std::size_t index = 0; index < nodes.size() && count > 1; ++index)
    groups[index * count / nodes.size()].push_back(nodes[index]);
  return groups;
}

class GroupTest {
 public:
  explicit GroupTest(const TestRun& run) : run_(run), test_(run.test), journal_(run.rig.journal()) {}

  TestOutcome run() {
    const TrialPurpose purpose = test_.runs_nodes_alone() ? TrialPurpose::alone : TrialPurpose::together;
    while (!run_.rig.rounds().reason_to_stop()) {
      search::Round round;
      for (const Group& group : groups()) {
        if (group.tries.needs_another(group.least_gbs())) round.push_back({.purpose = purpose, .nodes = group.nodes});
      }
      if (round.empty()) return conclude(true);
      run_.before_round(round, [this] { return conclude(false); });
      run_.rig.rounds().run(round);
      run_.after_round();
    }
    return conclude(false);
  }

 private:
  // The groups are formed again for each round, so that they go on without a node that has just dropped out.
  std::vector<Nodes> form_groups() const {
    Nodes members = run_.rig.members();
    // If a group with a suspect in it failed, that would say nothing about the others.
    if (!test_.runs_nodes_alone())
      std::erase_if(members, [&](Node node) { return run_.ledger.is_suspect(run_.rig.name(node)); });
    if (test_.stage == Stage::scale) return split_evenly(journal_.testbed, members, test_.size);
    std::map<std::size_t, Nodes> by_place;
    for (const Node node : members) {
      const search::NodeInfo& info = journal_.testbed.nodes[node];
      by_place[test_.stage == Stage::leaves    ? info.leaf
               : test_.stage == Stage::cliques ? info.domain
                                               : node]
          .push_back(node);
    }
    std::vector<Nodes> groups;
    for (auto& [place, nodes] : by_place) {
      if (nodes.size() > 1 || test_.runs_nodes_alone()) groups.push_back(std::move(nodes));
    }
    return groups;
  }

  std::optional<Floor> floor_from_peers(const std::vector<Group>& all) const {
    std::vector<double> figures;
    for (const Group& group : all) {
      if (group.tries.best_gbs) figures.push_back(*group.tries.best_gbs);
    }
    // Inside one node, the host engine's speed is that of the CPU, and other work on the node lowers it.
    if (!test_.runs_nodes_alone() || figures.size() < 2 || journal_.node_group.check->engine == Engine::host)
      return std::nullopt;
    std::ranges::sort(figures);
    // This is a healthy node's figure even if most of the nodes are slow.
    const double typical_gbs = figures[figures.size() * 3 / 4];
    const double share = 1 - Journal::gpu_alone_margin;
    return Floor{.gbs = share * typical_gbs,
                 .origin = FloorOrigin::derived,
                 .arithmetic = fmt::format("{:.2g} x {}, which a quarter of the nodes reach", share,
                                           search::in_gbs(typical_gbs))};
  }

  std::vector<Group> groups() const {
    std::map<Nodes, search::PathReadings> tries;
    for (const search::Reading& reading : journal_.readings) tries[reading.trial.nodes].add(reading);
    std::vector<Group> all;
    for (const Nodes& nodes : form_groups())
      all.push_back({.nodes = nodes, .tries = tries[nodes], .floor = run_.rig.floor_for(nodes.size(), run_.ledger)});
    const std::optional<Floor> of_peers = floor_from_peers(all);
    for (Group& group : all) {
      if (of_peers && of_peers->gbs > group.least_gbs()) group.floor = of_peers;
    }
    return all;
  }

  std::size_t index_of(const search::Reading* reading) const {
    return static_cast<std::size_t>(reading - journal_.readings.data());
  }

  bool starts_on_a_node(const Group& group) const {
    return std::ranges::any_of(group.tries.all, [&](const search::Reading* reading) {
      return std::ranges::any_of(journal_.details[index_of(reading)].findings, is_wrong_sum_or_crash);
    });
  }

  // For a group that did not pass, as in "reached 20 GB/s, below the floor of 300 GB/s".
  std::string what_happened(const Group& group) const {
    if (group.tries.best_gbs) {
      return fmt::format("reached {}, below the floor of {}{}", search::in_gbs(*group.tries.best_gbs),
                         search::in_gbs(group.least_gbs()),
                         group.tries.conclusive.empty() ? ", but the CPU set that figure" : "");
    }
    const std::string& reason = journal_.details[index_of(group.tries.all.back())].reason;
    return (group.failed() ? "failed: " : "gave no result: ") + reason;
  }

  void add_doubt(Node node, const std::string& reason, const std::string& next_test, bool needs_soak,
                 TestOutcome& outcome) const {
    outcome.found.doubts.push_back({.node = run_.rig.name(node),
                                    .reason = reason,
                                    .next_test = next_test,
                                    .found_with = {{.needs_soak = needs_soak}}});
  }

  void reject_node(const Group& group, TestOutcome& outcome) const {
    const Node node = group.nodes.front();
    const bool inside = test_.stage == Stage::alone;
    FaultyNode fault{.node = run_.rig.name(node),
                     .part = inside ? NodePart::inside : NodePart::network,
                     .alone_gbs = group.tries.best_gbs};
    FaultEvidence evidence{.summary = "failed " + describe_operation(run_) + " twice",
                           .lines = {"Tested alone, it " + what_happened(group) + "."}};
    if (group.floor)
      evidence.lines.push_back("The floor is " + search::in_gbs(group.floor->gbs) + " (" + basis_of(*group.floor) +
                               ").");
    for (const search::Reading* reading : group.tries.all)
      add_trial_errors(journal_.details[index_of(reading)], fault.node, evidence);
    evidence.engine = journal_.node_group.check->engine;
    evidence.lines.push_back(method_line(run_));
    write_ticket(run_.rig.subject(node), evidence, fault);
    outcome.found.faulty.push_back(std::move(fault));
  }

  // A node that gave no result may be at fault itself, unless isolated rails kept most nodes from giving one.
  void doubt_silent_nodes(const std::vector<Group>& all, TestOutcome& outcome) const {
    const auto is_open = [](const Group& group) { return !group.passed() && !group.failed(); };
    if (test_.stage == Stage::loopback && 2 * std::ranges::count_if(all, is_open) > std::ssize(all)) return;
    for (const Group& group : all) {
      if (!is_open(group)) continue;
      add_doubt(group.nodes.front(), "in " + describe_operation(run_) + ", the node " + what_happened(group),
                "Use `fabricgate run` on this node alone to see why, then retest with --from and this result.", false,
                outcome);
    }
  }

  // Returns the verdict that the failures give the test.
  Verdict judge_lone_nodes(const std::vector<const Group*>& failed, std::size_t count, TestOutcome& outcome) const {
    const auto meets_floor = [&](const Group* group) {
      return group->tries.reaches(run_.rig.floor_for(1, run_.ledger).value_or(Floor()).gbs);
    };
    const bool are_most = failed.size() > 1 && 2 * failed.size() > count;
    Verdict verdict = Verdict::pass;
    for (const Group* group : failed) {
      // With one other node and no floor, either could be the odd one.
      const bool only_slower = count == 2 && meets_floor(group);
      if (are_most || only_slower) {
        add_doubt(group->nodes.front(), "in " + describe_operation(run_) + ", the node " + what_happened(*group),
                  are_most ? "Most nodes did the same, so check the floor and what they share."
                           : "Give this stage a floor in the recipe.",
                  false, outcome);
      } else {
        reject_node(*group, outcome);
      }
      verdict = std::max(verdict, are_most || only_slower ? Verdict::inconclusive : Verdict::fail);
    }
    if (!are_most) return verdict;
    // Where the rails are isolated by design, no healthy node can reach one of its own NICs from another.
    const bool may_be_design = test_.stage == Stage::loopback && !failed.front()->tries.best_gbs;
    // Nodes that are only slower than a few others may be the healthy ones.
    const bool is_certain = !may_be_design && !std::ranges::all_of(failed, meets_floor);
    const std::string message =
        fmt::format("in {}, {} of {} failed; {} {}", describe_operation(run_), failed.size(), counted(count, "node"),
                    run_.rig.name(failed.front()->nodes.front()), what_happened(*failed.front()));
    outcome.findings.push_back(
        {.id = "accept.most-fail"_id,
         .severity = is_certain ? Severity::error : Severity::warning,
         .message = message,
         .remedy =
             may_be_design ? "If the rails are isolated by design, leave loopback out of the recipe's stages." : ""});
    if (is_certain) run_.ledger.note_cluster_fault(test_.stage, "most nodes", message);
    return is_certain ? Verdict::fail : Verdict::inconclusive;
  }

  void report_failed_groups(const std::vector<const Group*>& failed, std::size_t count, TestOutcome& outcome) const {
    const Group& first = *failed.front();
    FaultySwitch fault{.place = test_.stage == Stage::leaves ? SwitchPlace::leaf : SwitchPlace::fabric,
                       .busbw_gbs = first.tries.best_gbs};
    if (first.floor) fault.expected_gbs = first.floor->gbs;
    for (const Group* group : failed) {
      std::ranges::move(names_in(journal_.testbed, group->nodes), std::back_inserter(fault.witnesses));
      if (test_.stage == Stage::leaves)
        fault.switches.push_back(journal_.layout.switches[journal_.testbed.nodes[group->nodes.front()].leaf].name);
    }
    const std::string message =
        fmt::format("{} on {} together {}{}", describe_operation(run_),
                    fold_hosts(names_in(journal_.testbed, first.nodes)), what_happened(first),
                    failed.size() == 1 ? "" : fmt::format("; in all, {} of {} groups failed", failed.size(), count));
    if (starts_on_a_node(first)) {
      outcome.findings.push_back(
          {.id = "accept.group"_id,
           .message = message,
           .remedy = "The network causes neither a wrong sum nor a crash. Check the undecided nodes' GPUs and dmesg."});
      return run_.ledger.note_cluster_fault(test_.stage, "a node among " + fold_hosts(fault.witnesses), message);
    }
    const std::string part = test_.stage == Stage::leaves    ? "leaf " + fold_hosts(fault.switches)
                             : test_.stage == Stage::cliques ? "the NVLink switches of " + fold_hosts(fault.witnesses)
                                                             : "the network between " + fold_hosts(fault.witnesses);
    const std::string action =
        test_.stage == Stage::cliques
            ? "Check the fabric manager's log and the switch trays."
            : "Check routing, congestion control and the switches' drop and pause counters under load.";
    outcome.findings.push_back({.id = "accept.group"_id, .message = message, .remedy = action});
    // A fault of the network fails every larger group that contains it, and needs only one ticket.
    const Localization& known = run_.ledger.found();
    if (std::ranges::any_of(known.switches, &FaultySwitch::certain) || !known.paths.empty() || !known.groups.empty())
      return;
    fault.ticket = {"Part: " + part + ".", "Action: " + action, "Evidence: " + message + ".", method_line(run_)};
    outcome.found.switches.push_back(std::move(fault));
  }

  void list_trials(TestOutcome& outcome) const {
    std::set<std::tuple<std::string, std::optional<std::string>, std::optional<std::string>>> seen;
    for (std::size_t index = 0; index < journal_.readings.size(); ++index) {
      TrialResult& trial = outcome.found.trials.emplace_back(describe_trial(journal_, index));
      trial.check = journal_.node_group.check->name;
      // A trial's error may have been caused by another node of the group, or may not have come back.
      for (Finding finding : journal_.details[index].findings) {
        finding.severity = Severity::warning;
        if (seen.emplace(finding.id, finding.node, finding.device).second)
          outcome.findings.push_back(std::move(finding));
      }
    }
    std::ranges::copy(journal_.node_group.findings, std::back_inserter(outcome.findings));
  }

  // Noise can slow a trial, but does not cause a wrong sum, a crash or a hang. So a later pass does not undo one.
  std::set<Node> add_incidents(const std::vector<const Group*>& failed, TestOutcome& outcome) const {
    std::set<Node> explained;
    for (const Group* group : failed) {
      if (group->nodes.size() == 1 || !starts_on_a_node(*group))
        explained.insert(group->nodes.begin(), group->nodes.end());
    }
    const auto explains = [&](Node node) { return explained.contains(node) || run_.rig.subject(node).dropped; };
    std::set<Node> suspects;
    for (const auto& [node, incident] : find_incidents(journal_, {}, {}, explains)) {
      add_doubt(node, incident.reason, incident.next_test, true, outcome);
      suspects.insert(node);
    }
    return suspects;
  }

  Verdict describe_nodes(const Group& group, const std::set<Node>& suspects, TestOutcome& outcome) const {
    const bool unjudged = !group.floor && journal_.node_group.check->engine == Engine::nccl;
    const std::string who =
        group.nodes.size() == 1 ? "the node " : "its group of " + counted(group.nodes.size(), "node") + " ";
    const std::string what = group.passed() ? "had no floor to be judged by" : what_happened(group);
    const bool passed = group.passed() && !unjudged;
    const std::string reason = passed ? "" : "in " + describe_operation(run_) + ", " + who + what;
    if (!passed && !group.failed()) {
      outcome.findings.push_back(
          {.id = "accept.inconclusive"_id,
           .severity = Severity::warning,
           .node = group.nodes.size() == 1 ? std::optional(run_.rig.name(group.nodes.front())) : std::nullopt,
           .message =
               "in " + describe_operation(run_) + ", " +
               (group.nodes.size() == 1 ? who : fold_hosts(names_in(journal_.testbed, group.nodes)) + " together ") +
               what});
    }
    for (const Node node : group.nodes) {
      NodeStage result{.stage = std::string(name_of(test_.stage)),
                       .verdict = passed && !suspects.contains(node) ? Verdict::pass : Verdict::inconclusive};
      if (test_.collective == Collective::all_reduce) result.busbw_gbs = group.tries.best_gbs;
      outcome.nodes.push_back({.node = run_.rig.name(node), .result = result, .reason = reason});
    }
    return passed ? Verdict::pass : Verdict::inconclusive;
  }

  TestOutcome conclude(bool finished) const {
    TestOutcome outcome{.finished = finished};
    const std::vector<Group> all = groups();
    std::vector<const Group*> failed;
    for (const Group& group : all) {
      if (group.failed()) failed.push_back(&group);
    }
    list_trials(outcome);
    const std::set<Node> suspects = add_incidents(failed, outcome);
    if (!finished) outcome.findings.clear();
    if (!finished || all.empty()) return outcome;

    Verdict verdict = suspects.empty() ? Verdict::pass : Verdict::inconclusive;
    std::vector<double> values;
    std::vector<std::size_t> passing;
    const Group& smallest = *std::ranges::min_element(all, {}, [](const Group& group) { return group.nodes.size(); });
    for (const Group& group : all) {
      verdict = std::max(verdict, describe_nodes(group, suspects, outcome));
      if (group.tries.best_gbs) values.push_back(*group.tries.best_gbs);
      if (group.passed() && group.nodes.size() == smallest.nodes.size())
        passing.push_back(index_of(group.tries.all.back()));
    }
    if (test_.runs_nodes_alone()) {
      doubt_silent_nodes(all, outcome);
      verdict = std::max(verdict, judge_lone_nodes(failed, all.size(), outcome));
    } else if (!failed.empty()) {
      report_failed_groups(failed, all.size(), outcome);
      verdict = Verdict::fail;
    }
    TestFigures& figures = outcome.figures.emplace(summarize_figures(run_, smallest.nodes.size(), values));
    figures.verdict = verdict;
    if (smallest.floor) figures.limit = smallest.floor->gbs;
    figures.limit_basis = smallest.floor ? basis_of(*smallest.floor) : "no floor";
    outcome.baseline = baseline_from(run_, passing);
    return outcome;
  }

  const TestRun& run_;
  const Test& test_;
  Journal& journal_;
};

}  // namespace

TestOutcome run_group_test(const TestRun& run) {
  return GroupTest(run).run();
}

}  // namespace fabricgate::workflow::accept
