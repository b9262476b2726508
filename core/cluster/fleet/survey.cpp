#include "cluster/fleet/survey.hpp"

#include "base/error.hpp"
#include "cluster/fleet/causes.hpp"

namespace fabricgate::cluster {

Clock::time_point latest_survey_start(Clock::time_point deadline) {
  return deadline - std::min<Clock::duration>(std::chrono::minutes(2), (deadline - Clock::now()) / 4);
}

SurveyOutcome survey_fleet(Fleet& fleet, const Survey& survey, Clock::time_point deadline) {
  SurveyOutcome outcome{.nodes = std::vector<NodeFacts>(fleet.size()),
                        .machines = std::vector<std::string>(fleet.size())};
  std::set<std::size_t> awaited;
  for (std::size_t node = 0; node < fleet.size(); ++node) {
    if (fleet.send(node, {.kind = Kind::survey, .survey = survey})) awaited.insert(node);
  }
  while (!awaited.empty() && !fleet.interrupted()) {
    auto event = fleet.next(deadline);
    if (!event) break;
    Message& message = event->message;
    if (message.kind == Kind::facts && message.failure) {
      throw Error(message.failure->id, message.failure->message, message.failure->remedy);
    }
    if (message.facts) {
      outcome.nodes[event->node] = std::move(*message.facts);
      outcome.machines[event->node] = message.text;
      outcome.nodes[event->node].pci.shrink_to_fit();  // the longest list, and it is kept for every node
      if (!fleet.name(event->node).empty()) outcome.nodes[event->node].host = fleet.name(event->node);
      if (message.links) outcome.links[outcome.nodes[event->node].host] = std::move(*message.links);
      outcome.timed_out.insert(message.timed_out.begin(), message.timed_out.end());
    }
    if (message.facts || message.kind == Kind::lost) awaited.erase(event->node);
  }
  if (fleet.interrupted()) return {.findings = {interruption()}};
  // Silence counts against a node only if the time was enough for another to answer.
  if (awaited.size() > 1 && std::ranges::all_of(outcome.nodes, &std::string::empty, &NodeFacts::host)) {
    outcome.findings.push_back({.id = "run.timeout"_id,
                                .message = "the timeout expired before any node had sent its facts",
                                .remedy = "Check that the launcher reaches the nodes, or raise --timeout."});
    awaited.clear();
  }
  for (std::size_t node = 0; node < fleet.size(); ++node) {
    if (!fleet.loss(node).empty()) {
      const Finding lost = lost_node(fleet.name(node), fleet.loss(node));
      if (lost.node || std::ranges::count(outcome.findings, lost.id, &Finding::id) == 0)
        outcome.findings.push_back(lost);
    } else if (awaited.contains(node)) {
      outcome.findings.push_back(lost_node(fleet.name(node), "it sent no facts before the timeout"));
    }
  }
  return outcome;
}

}  // namespace fabricgate::cluster
