#include "workflow/watch/watch.hpp"

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "judge/links/counters.hpp"
#include "judge/readiness/readiness.hpp"
#include "plan/selection.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {
namespace {

// Detection also advises on the node's set-up, and checks that this process may open the NICs. `watch` opens none.
bool concerns_links(const Finding& finding) {
  if (finding.severity != Severity::error) return finding.id == "plugin.skipped"_id;
  return !has(std::array{"port.no-device-node"_id, "port.device-node-denied"_id}, finding.id);
}

}  // namespace

Document watch(const plan::Request& request, const WatchOptions& options) {
  const LinkCheck links(request, options.state);
  const auto adjust = [&](Survey& survey) {
    survey.probes.commands.clear();
    for (GpuVendor& vendor : survey.vendors.known) vendor.probes = {};
    survey.links = links.query();
    survey.tool_seconds = options.timeout_seconds / 2;
    survey.passive = true;
  };
  cluster::SurveyOutcome surveyed =
      survey_local(options.root, request.registry, request.choices, false, options.timeout_seconds, adjust);
  Document document;
  if (!surveyed.findings.empty()) {
    // An agent that did not answer shows nothing about the links.
    for (Finding& finding : surveyed.findings) finding.severity = Severity::warning;
    document.result.add(surveyed.findings);
    return document;
  }
  NodeFacts& node = surveyed.nodes.front();
  node.verbs.reset();

  const Check& check = default_nccl_check();
  const Selection network = plan::select_fabric(request.registry, check.fabric_class, request.choices.for_check(check),
                                                surveyed.nodes, request.settings.nics);
  std::vector<Finding> findings;
  std::ranges::copy_if(network.findings, std::back_inserter(findings), concerns_links);
  const bool selected = network.plugin != nullptr;
  if (selected) {
    std::ranges::move(judge::check_link_speeds(node, network, *request.choices.gpu_vendors),
                      std::back_inserter(findings));
  }
  const LinkOutcome outcome = links.judge(surveyed, selected ? &network : nullptr, findings);
  if (selected && !outcome.health.compared_seconds) {
    const judge::NodeLinks all{&node, judge::list_links(node, network.on_nodes.front().nics, surveyed.links_of(node))};
    std::ranges::move(judge::find_worn_links({all}, links.rules()), std::back_inserter(findings));
  }
  const bool is_blind = outcome.health.links.empty();
  if (is_blind)
    findings.push_back(
        {.id = "watch.no-links"_id, .severity = Severity::warning, .message = "the node shows no link to watch"});
  if (outcome.state_failure) findings.push_back(*outcome.state_failure);

  document.link_health = outcome.health;
  document.result.add(findings);
  document.result.record(network.tied || outcome.state_failure ? Verdict::error
                         : is_blind                            ? Verdict::inconclusive
                                                               : Verdict::pass);
  return document;
}

}  // namespace fabricgate::workflow
