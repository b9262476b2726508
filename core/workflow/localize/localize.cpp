#include "workflow/localize/localize.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "cluster/fleet/causes.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/nodes/soak.hpp"
#include "workflow/localize/rounds.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

// A node that gives no facts must not use up the time of the whole search.
constexpr double survey_seconds = 180;

Finding timeout() {
  return {.id = "run.timeout"_id,
          .severity = Severity::warning,
          .message = "the search did not end before its timeout",
          .remedy = "Raise --timeout, and go on with --from and this result."};
}

std::vector<Subject> gather_subjects(const plan::Request& request, Venue& venue, const SearchOptions& options) {
  cluster::SurveyOutcome surveyed = survey_nodes(request, venue, std::min(venue.deadline, from_now(survey_seconds)));
  surveyed.nodes.resize(venue.fleet.size());
  std::vector<Subject> subjects;
  for (std::size_t agent = 0; agent < venue.fleet.size(); ++agent) {
    const std::string& name = venue.fleet.name(agent);
    if (!options.only.empty() && !options.only.contains(name)) continue;
    Subject& subject = subjects.emplace_back(Subject{agent, std::move(surveyed.nodes[agent])});
    if (venue.fleet.interrupted() || Clock::now() >= venue.deadline) {
      subject.absence = "the search was cut short before it was tested";
    } else if (!venue.fleet.loss(agent).empty()) {
      subject.absence = "it does not answer: " + venue.fleet.loss(agent);
    } else if (subject.facts.host.empty()) {
      subject.absence = "it does not answer: it sent no facts in time";
    }
    subject.facts.host = name;
  }
  return subjects;
}

Layout layout_of_domains(const plan::Request& request, const Cohort& cohort) {
  const Check& check = *std::ranges::find(all_checks(), Check::Proves::domain, &Check::proves);
  std::map<std::string, std::string> groups;
  std::vector<std::string> outside;
  for (const Subject& subject : cohort.subjects) {
    std::string& group = groups[subject.facts.host] = subject.absence.empty() ? "" : "unknown";
    for (const config::Plugin& plugin : request.registry.plugins) {
      if (group.empty() && plugin.description().class_ == check.fabric_class)
        group = plugin.detect({subject.facts}).domain;
    }
    if (group.empty()) outside.push_back(subject.facts.host);
  }
  if (!outside.empty()) {
    throw Error("input.topology"_id, "no NVLink clique holds " + fold_hosts(outside),
                "Leave those nodes out, or give the topology as a file.");
  }
  return layout_from_groups(groups, "NVLink cliques");
}

void lay_out(const std::optional<Layout>& layout, Journal& journal) {
  std::vector<std::string> names;
  std::map<std::string, std::size_t> domains;
  for (const Subject& subject : journal.cohort.subjects) {
    const std::string domain = journal.cohort.check->proves == Check::Proves::domain ? subject.detection.domain : "";
    names.push_back(subject.facts.host);
    journal.field.members.push_back({.name = subject.facts.host,
                                     .domain = domains.try_emplace(domain, domains.size()).first->second,
                                     .present = subject.absence.empty()});
    if (journal.cohort.rail_check != nullptr) journal.field.rails = std::max(journal.field.rails, subject.rails.size());
  }
  if (journal.cohort.floor) journal.field.floor_gbs = journal.cohort.floor->gbs;
  journal.nics.resize(names.size());
  if (!layout || names.empty()) return;
  journal.layout = fit_layout(*layout, names, journal.cohort.findings);
  const std::vector<std::size_t> leaves = leaves_of(journal.layout, names);
  for (Node node = 0; node < names.size(); ++node) journal.field.members[node].leaf = leaves[node];
}

class Search {
 public:
  Search(Journal& journal, const judge::Examiner& examiner, Venue& venue, const SearchOptions& options)
      : journal_(journal), venue_(venue), options_(options), runner_(journal, examiner, venue, options.round_seconds) {}

  void run() {
    const search::Field& field = journal_.field;
    const search::Readings& readings = journal_.readings;
    class_nodes();
    // A node that is lost from here on keeps its part in what was learnt.
    const search::Classes settled = classes();
    repeat(
        journal_.further_rounds,
        [&] { return search::plan_part_round(field, settled, journal_.alone_margin(), readings); },
        [] { return "the nodes are classed; looking for the faulty ones' NICs"; });
    repeat(
        journal_.further_rounds, [&] { return search::plan_switch_round(field, journal_.layout, settled, readings); },
        [] { return "the nodes are classed; testing the rails and switches"; });
    if (options_.soak_seconds) soak(settled);
    if (!stopped_) journal_.cut_short.reset();
  }

 private:
  search::Classes classes() const { return search::class_nodes(journal_.field, journal_.readings); }

  // A cross-check that changes nothing is no part of the classing, and is counted apart.
  void class_nodes() {
    const search::Field& field = journal_.field;
    const auto healths = [&] {
      std::vector<search::Health> all;
      for (const search::Standing& standing : classes().nodes) all.push_back(standing.health);
      return all;
    };
    const auto left = [&] {
      const auto absent = std::ranges::count(field.members, false, &search::Member::present);
      const auto open = std::max<std::ptrdiff_t>(std::ranges::count(healths(), search::Health::undecided) - absent, 0);
      return fmt::format("{} of {} undecided so far", open, counted(std::ssize(field.members) - absent, "node"));
    };
    for (bool checked = true; checked;) {
      repeat(journal_.rounds, [&] { return search::plan_node_round(field, journal_.readings); }, left);
      const auto before = healths();
      checked = step(journal_.further_rounds, search::plan_cross_check(field, journal_.readings),
                     "the nodes are classed; checking that with other partners");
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
          return left() > 0 ? search::plan_soak_round(journal_.field, settled, journal_.readings) : search::Round();
        },
        [&] { return fmt::format("{:.0f} s of the soak left", left()); });
  }

  bool must_stop() {
    if (venue_.fleet.interrupted()) {
      journal_.cut_short = cluster::interruption();
      journal_.cut_short->remedy = "Go on with --from and this result.";
    } else if (Clock::now() >= venue_.deadline) {
      journal_.cut_short = timeout();
    } else {
      return false;
    }
    return stopped_ = true;
  }

  // False if the round is empty, or may not start.
  bool step(int& count, const search::Round& round, const std::string& left) {
    if (must_stop() || round.empty()) return false;
    options_.announce(fmt::format("round {}: {}; {}",
                                  journal_.rounds + journal_.further_rounds + journal_.soak_rounds + 1,
                                  counted(round.size(), "group"), left));
    runner_.run(round);
    ++count;
    options_.save(conclude_search(journal_, options_.hindsight));
    return true;
  }

  template <class Plan, class Left>
  void repeat(int& count, Plan plan, Left left) {
    for (bool more = true; more;) more = step(count, plan(), left());
  }

  Journal& journal_;
  Venue& venue_;
  const SearchOptions& options_;
  RoundRunner runner_;
  bool stopped_ = false;
};

}  // namespace

Conclusion localize(const plan::Request& request, const judge::Examiner& examiner, Venue& venue,
                    const SearchOptions& options) {
  Journal journal{.staged = venue.staged};
  const bool launched = std::ranges::none_of(venue.launch_findings, is_error);
  journal.cohort = form_cohort(request, examiner.references(), venue.one_machine,
                               launched ? gather_subjects(request, venue, options) : std::vector<Subject>());
  lay_out(options.by_domain ? layout_of_domains(request, journal.cohort) : options.layout, journal);
  if (venue.fleet.interrupted()) journal.cut_short = cluster::interruption();
  if (Clock::now() >= venue.deadline) journal.cut_short = timeout();
  // What most nodes lack was mistyped.
  const std::vector<Finding>& shared = journal.cohort.findings;
  if (const auto typo = std::ranges::find(shared, "nic.unknown"_id, &Finding::id); typo != shared.end())
    throw Error("input.option"_id, "on " + typo->node.value_or("most nodes") + ", " + typo->message, typo->remedy);
  const auto runs_nowhere = [](const Finding& finding) { return finding.id == "gpu.absent"_id; };
  if (journal.cohort.selection.plugin != nullptr && std::ranges::none_of(journal.cohort.findings, runs_nowhere)) {
    journal.cut_short = {.id = "localize.unfinished"_id,
                         .severity = Severity::warning,
                         .message = "this was saved while the search went on"};
    Search(journal, examiner, venue, options).run();
  }
  return conclude_search(journal, options.hindsight);
}

Conclusion preview(const plan::Request& request, const std::vector<std::string>& nodes, const SearchOptions& options) {
  Journal journal{.cohort = {.check = &check_to_localize(request, true)}};
  for (const std::string& name : nodes) {
    if (options.only.empty() || options.only.contains(name))
      journal.cohort.subjects.push_back({.facts = {.host = name}});
  }
  lay_out(options.layout, journal);
  Conclusion plan{.localization = {.dry_run = true}};
  if (options.soak_seconds) plan.localization.soak = {.seconds = *options.soak_seconds};
  plan.result.add(journal.cohort.findings);
  if (options.layout) plan.localization.topology = journal.layout;
  for (const search::Trial& trial : search::plan_node_round(journal.field, {}))
    plan.localization.trials.push_back({1, trial.purpose, names_in(journal.field, trial.nodes)});
  for (const search::Member& member : journal.field.members) plan.localization.undecided.push_back(member.name);
  return plan;
}

}  // namespace fabricgate::workflow
