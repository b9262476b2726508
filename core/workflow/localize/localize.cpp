#include "workflow/localize/localize.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "cluster/fleet/causes.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/nodes/soak.hpp"
#include "workflow/localize/rounds.hpp"
#include "workflow/runner/aliases.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

// Limits the wait for facts, so that one silent node does not use up the whole search's time.
constexpr double survey_seconds = 180;

Finding timeout() {
  return {.id = "run.timeout"_id,
          .severity = Severity::warning,
          .message = "the search did not end before its timeout",
          .remedy = "Continue with --from and this result, and a longer --timeout."};
}

Finding cut_off() {
  return {.id = "node.cut-off"_id,
          .severity = Severity::warning,
          .message = "the search stopped, because the relay was lost and no other node could take over",
          .remedy =
              "Check that the scheduler can still reach the nodes, and that an --agent-image is from this "
              "release. Then continue with --from and this result."};
}

std::vector<Subject> gather_subjects(const plan::Request& request, RunContext& context, const SearchOptions& options) {
  cluster::SurveyOutcome surveyed = survey_nodes(request, context, survey_seconds);
  if (!surveyed.findings.empty() && !context.fleet.interrupted() && context.was_cancelled()) context.fleet.interrupt();
  refuse_aliases(context, surveyed);
  surveyed.nodes.resize(context.fleet.size());
  std::vector<Subject> subjects;
  for (std::size_t agent = 0; agent < context.fleet.size(); ++agent) {
    const std::string& name = context.fleet.name(agent);
    if (!options.only.empty() && !options.only.contains(name)) continue;
    Subject& subject = subjects.emplace_back(Subject{agent, std::move(surveyed.nodes[agent])});
    if (context.fleet.interrupted() || Clock::now() >= context.deadline) {
      subject.absence = "the search was cut short before this node was tested";
    } else if (!context.fleet.loss(agent).empty()) {
      subject.absence = "it does not answer: " + context.fleet.loss(agent);
    } else if (subject.facts.host.empty()) {
      subject.absence = "it does not answer: it sent no facts in time";
    }
    subject.facts.host = name;
  }
  return subjects;
}

Layout layout_of_domains(const plan::Request& request, const NodeGroup& node_group) {
  const Check& check = *std::ranges::find(all_checks(), Check::Proves::domain, &Check::proves);
  std::map<std::string, std::string> groups;
  std::vector<std::string> outside;
  for (const Subject& subject : node_group.subjects) {
    std::string& group = groups[subject.facts.host] = subject.absence.empty() ? "" : "unknown";
    for (const config::Plugin& plugin : request.registry.plugins) {
      if (group.empty() && plugin.description().class_ == check.fabric_class)
        group = plugin.detect({subject.facts}).domain;
    }
    if (group.empty()) outside.push_back(subject.facts.host);
  }
  if (!outside.empty()) {
    throw Error("input.topology"_id, "these nodes are in no NVLink clique: " + fold_hosts(outside),
                "Leave those nodes out, or give the topology as a file.");
  }
  return layout_from_groups(groups, "NVLink cliques");
}

void set_up_testbed(const std::optional<Layout>& layout, Journal& journal) {
  std::vector<std::string> names;
  std::map<std::string, std::size_t> domains;
  for (const Subject& subject : journal.node_group.subjects) {
    const std::string domain =
        journal.node_group.check->proves == Check::Proves::domain ? subject.detection.domain : "";
    names.push_back(subject.facts.host);
    journal.testbed.nodes.push_back({.name = subject.facts.host,
                                     .domain = domains.try_emplace(domain, domains.size()).first->second,
                                     .present = subject.absence.empty()});
    if (journal.node_group.rail_check != nullptr)
      journal.testbed.rails = std::max(journal.testbed.rails, subject.rails.size());
  }
  if (journal.node_group.floor) journal.testbed.floor_gbs = journal.node_group.floor->gbs;
  journal.testbed.collective = journal.node_group.check->collective;
  journal.testbed.share_of_pair =
      std::bind_front(share_of_pair, *journal.node_group.check, journal.node_group.ranks_per_node);
  journal.nics.resize(names.size());
  if (!layout || names.empty()) return;
  journal.layout = fit_layout(*layout, names, journal.node_group.findings);
  const std::vector<std::size_t> leaves = leaves_of(journal.layout, names);
  for (Node node = 0; node < names.size(); ++node) journal.testbed.nodes[node].leaf = leaves[node];
}

// The pairs among `paths` that this search has not run yet.
search::Round plan_path_round(const Journal& journal, const std::vector<FailingPath>& paths) {
  std::map<std::string, Node> free;
  for (Node node = 0; node < journal.testbed.nodes.size(); ++node) {
    if (journal.testbed.nodes[node].present) free[journal.testbed.nodes[node].name] = node;
  }
  search::Round round;
  for (const FailingPath& path : paths) {
    if (path.nodes[0] == path.nodes[1] || !free.contains(path.nodes[0]) || !free.contains(path.nodes[1])) continue;
    const std::vector<Node> pair{free.at(path.nodes[0]), free.at(path.nodes[1])};
    const auto is_it = [&](const search::Reading& reading) {
      return std::ranges::is_permutation(reading.trial.nodes, pair);
    };
    const bool one_domain = journal.testbed.nodes[pair[0]].domain == journal.testbed.nodes[pair[1]].domain;
    if (!one_domain || std::ranges::any_of(journal.readings, is_it)) continue;
    round.push_back({.purpose = TrialPurpose::node, .nodes = pair});
    for (const std::string& name : path.nodes) free.erase(name);
  }
  return round;
}

class Search {
 public:
  Search(Journal& journal, Runner& runner, const SearchOptions& options)
      : journal_(journal),
        context_(runner.context()),
        options_(options),
        runner_(journal, runner, options.round_seconds) {}

  void run() {
    const search::Testbed& testbed = journal_.testbed;
    const search::Readings& readings = journal_.readings;
    classify_nodes();
    if (options_.input.earlier && !options_.input.earlier->paths.empty()) {
      repeat(
          journal_.further_rounds, [&] { return plan_path_round(journal_, options_.input.earlier->paths); },
          [] { return "the nodes are classified; testing the pairs that failed together before"; });
      classify_nodes();
    }
    // Each node's class (healthy, faulty or undecided) is now fixed, even if the node is lost later.
    const search::Classes settled = classes();
    repeat(
        journal_.further_rounds,
        [&] { return search::plan_part_round(testbed, settled, journal_.alone_margin(), readings); },
        [] { return "the nodes are classified; testing the faulty nodes' NICs"; });
    repeat(
        journal_.further_rounds, [&] { return search::plan_switch_round(testbed, journal_.layout, settled, readings); },
        [] { return "the nodes are classified; testing the rails and switches"; });
    if (options_.soak_seconds) soak(settled);
    if (!stopped_) journal_.cut_short.reset();
  }

 private:
  search::Classes classes() const { return search::classify_nodes(journal_.testbed, journal_.readings); }

  // Runs pairs until the nodes are classified, then cross-checks the result. A cross-check that changes no node's class
  // is counted in `further_rounds`, not in `rounds`.
  void classify_nodes() {
    const search::Testbed& testbed = journal_.testbed;
    const auto healths = [&] {
      std::vector<search::Health> all;
      for (const search::NodeStatus& status : classes().nodes) all.push_back(status.health);
      return all;
    };
    const auto left = [&] {
      const auto absent = std::ranges::count(testbed.nodes, false, &search::NodeInfo::present);
      const auto open = std::max<std::ptrdiff_t>(std::ranges::count(healths(), search::Health::undecided) - absent, 0);
      return fmt::format("{} of {} undecided so far", open, counted(std::ssize(testbed.nodes) - absent, "node"));
    };
    for (bool checked = true; checked;) {
      repeat(journal_.rounds, [&] { return search::plan_node_round(testbed, journal_.readings); }, left);
      const auto before = healths();
      checked = step(journal_.further_rounds, search::plan_cross_check(testbed, journal_.readings),
                     "the nodes are classified; confirming that with other partners");
      if (checked && healths() != before) journal_.rounds += std::exchange(journal_.further_rounds, 0);
    }
  }

  void soak(const search::Classes& settled) {
    const double began = runner_.seconds();
    journal_.soak_seconds = 0;
    const auto left = [&] { return *options_.soak_seconds - *(journal_.soak_seconds = runner_.seconds() - began); };
    repeat(
        journal_.soak_rounds,
        [&] {
          return left() > 0 ? search::plan_soak_round(journal_.testbed, settled, journal_.readings) : search::Round();
        },
        [&] { return fmt::format("{:.0f} s of the soak left", left()); });
  }

  bool must_stop() {
    if (context_.fleet.interrupted()) {
      journal_.cut_short = cluster::interruption();
      journal_.cut_short->remedy = "Continue with --from and this result.";
    } else if (Clock::now() >= context_.deadline) {
      journal_.cut_short = timeout();
    } else if (runner_.is_cut_off()) {
      journal_.cut_short = cut_off();
    } else {
      return false;
    }
    return stopped_ = true;
  }

  // Runs one round. Returns false if the round is empty, or if the search must stop.
  bool step(int& count, const search::Round& round, const std::string& left) {
    if (must_stop() || round.empty()) return false;
    options_.announce(fmt::format("round {}: {}; {}",
                                  journal_.rounds + journal_.further_rounds + journal_.soak_rounds + 1,
                                  counted(round.size(), "group"), left));
    runner_.run(round);
    ++count;
    options_.save(conclude_search(journal_, options_.input));
    return true;
  }

  template <class Plan, class Left>
  void repeat(int& count, Plan plan, Left left) {
    for (bool more = true; more;) more = step(count, plan(), left());
  }

  Journal& journal_;
  RunContext& context_;
  const SearchOptions& options_;
  RoundRunner runner_;
  bool stopped_ = false;
};

}  // namespace

Conclusion localize(const plan::Request& request, const judge::Judge& judge, RunContext& context,
                    const SearchOptions& options) {
  Journal journal{.staged = context.staged};
  const bool launched = std::ranges::none_of(context.launch_findings, is_error);
  Runner runner(request, judge, context);
  journal.node_group =
      form_node_group(runner, launched ? gather_subjects(request, context, options) : std::vector<Subject>());
  set_up_testbed(options.by_domain ? layout_of_domains(request, journal.node_group) : options.layout, journal);
  if (context.fleet.interrupted()) journal.cut_short = cluster::interruption();
  if (Clock::now() >= context.deadline) journal.cut_short = timeout();
  // If most nodes lack a NIC that --nics names, the name was probably mistyped.
  const std::vector<Finding>& shared = journal.node_group.findings;
  if (const auto typo = std::ranges::find(shared, "nic.unknown"_id, &Finding::id); typo != shared.end())
    throw Error("input.option"_id, "on " + typo->node.value_or("most nodes") + ", " + typo->message, typo->remedy);
  const auto runs_nowhere = [](const Finding& finding) { return finding.id == "gpu.absent"_id; };
  if (journal.node_group.selection.plugin != nullptr &&
      std::ranges::none_of(journal.node_group.findings, runs_nowhere)) {
    journal.cut_short = {.id = "localize.unfinished"_id,
                         .severity = Severity::warning,
                         .message = "this result was saved while the search was still running"};
    Search(journal, runner, options).run();
  }
  return conclude_search(journal, options.input);
}

Conclusion preview(const plan::Request& request, const std::vector<std::string>& nodes, const SearchOptions& options) {
  Journal journal{.node_group = {.check = &check_to_localize(request, plan::expects_gpus(request))}};
  for (const std::string& name : nodes) {
    if (options.only.empty() || options.only.contains(name))
      journal.node_group.subjects.push_back({.facts = {.host = name}});
  }
  set_up_testbed(options.layout, journal);
  Conclusion plan{.localization = {.dry_run = true}};
  if (options.soak_seconds) plan.localization.soak = {.seconds = *options.soak_seconds};
  plan.result.add(journal.node_group.findings);
  if (options.layout) plan.localization.topology = journal.layout;
  for (const search::Trial& trial : search::plan_node_round(journal.testbed, {}))
    plan.localization.trials.push_back({1, trial.purpose, names_in(journal.testbed, trial.nodes)});
  for (const search::NodeInfo& member : journal.testbed.nodes) plan.localization.undecided.push_back(member.name);
  return plan;
}

}  // namespace fabricgate::workflow
