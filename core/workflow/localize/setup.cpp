#include "workflow/localize/setup.hpp"

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "workflow/runner/aliases.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {

std::vector<Subject> gather_subjects(const plan::Request& request, RunContext& context,
                                     const std::set<std::string>& only) {
  // Limits the wait for facts, so that one silent node does not use up the whole search's time.
  constexpr double survey_seconds = 180;
  cluster::SurveyOutcome surveyed = survey_nodes(request, context, survey_seconds);
  if (!surveyed.findings.empty() && !context.fleet.interrupted() && context.was_cancelled()) context.fleet.interrupt();
  refuse_aliases(context, surveyed);
  surveyed.nodes.resize(context.fleet.size());
  std::vector<Subject> subjects;
  for (std::size_t agent = 0; agent < context.fleet.size(); ++agent) {
    const std::string& name = context.fleet.name(agent);
    if (!only.empty() && !only.contains(name)) continue;
    Subject& subject = subjects.emplace_back(Subject{agent, std::move(surveyed.nodes[agent])});
    if (context.fleet.interrupted() || Clock::now() >= context.deadline) {
      subject.absence = "the search was cut short before this node was tested";
    } else if (!context.fleet.loss(agent).empty()) {
      subject.absence = "it does not answer: " + context.fleet.loss(agent);
    } else if (subject.facts.host.empty()) {
      subject.absence = "it does not answer: it sent no facts in time";
    }
    subject.facts.host = name;
    subject.links = std::move(surveyed.links[name]);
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
  for (search::Node node = 0; node < names.size(); ++node) journal.testbed.nodes[node].leaf = leaves[node];
}

void refuse_unknown_nics(const NodeGroup& node_group) {
  const auto typo = std::ranges::find(node_group.findings, "nic.unknown"_id, &Finding::id);
  if (typo == node_group.findings.end()) return;
  throw Error("input.option"_id, "on " + typo->node.value_or("most nodes") + ", " + typo->message, typo->remedy);
}

}  // namespace fabricgate::workflow
