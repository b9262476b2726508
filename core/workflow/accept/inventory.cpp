#include "workflow/accept/inventory.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/baseline/baseline.hpp"
#include "plan/requirements.hpp"
#include "workflow/doctor/doctor.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow::accept {
namespace {

using FindingsByNode = std::map<std::string, std::vector<Finding>>;

// These come from how the job was started, or from what is installed, so they show no node to be faulty.
bool is_error_of_set_up(const Finding& finding) {
  constexpr std::array patterns{"*-denied",         "*.no-device-node", "library.missing",
                                "nccl.unavailable", "process.*",        "setup.*"};
  return is_error(finding) &&
         std::ranges::any_of(patterns, [&](const char* pattern) { return matches(pattern, finding.id); });
}

// A node with such an error must be repaired, even if every node has it. Any other error that most nodes share is more
// likely one of set-up.
bool shows_faulty_hardware(const Finding& finding) {
  constexpr std::array prefixes{"expect.", "nic.", "nvlink.", "pcie.", "port.", "roce."};
  return !is_error_of_set_up(finding) &&
         std::ranges::any_of(prefixes, [&](const char* prefix) { return finding.id.starts_with(prefix); });
}

// `doctor` and the plan of the pairs make many of the same checks.
FindingsByNode collect_findings(const std::vector<Finding>& of_doctor, const NodeGroup& node_group) {
  FindingsByNode by_node;
  const auto add = [&](const Finding& finding) {
    // The rig leaves out the nodes that lack a fabric which others have.
    if (!finding.node && finding.id.starts_with("fabric.") && is_error(finding) &&
        node_group.selection.plugin != nullptr)
      return;
    std::vector<Finding>& known = by_node[finding.node.value_or("")];
    const auto same = std::ranges::find_if(known, [&](const Finding& other) {
      return other.id == finding.id && other.device == finding.device && other.message == finding.message;
    });
    if (same == known.end()) return known.push_back(finding);
    same->severity = std::min(same->severity, finding.severity);
  };
  std::ranges::for_each(of_doctor, add);
  for (const Finding& finding : node_group.findings) {
    if (finding.id != "doctor.not-checked"_id) add(finding);
  }
  for (const Subject& subject : node_group.subjects) std::ranges::for_each(subject.readiness, add);
  return by_node;
}

std::optional<Finding> find_obstacle(const FindingsByNode& by_node, std::size_t nodes, bool has_fabric) {
  std::map<std::string, std::pair<Finding, std::set<std::string>>> sharers;
  for (const auto& [node, findings] : by_node) {
    for (const Finding& finding : findings) {
      if (!is_error(finding) || (has_fabric && shows_faulty_hardware(finding))) continue;
      if (node.empty()) return finding;
      sharers.try_emplace(finding.id, finding, std::set<std::string>()).first->second.second.insert(node);
    }
  }
  for (auto& [id, shared] : sharers) {
    auto& [finding, hosts] = shared;
    if (2 * hosts.size() <= nodes) continue;
    finding.node.reset();
    finding.message =
        (hosts.size() == nodes ? "on every node, " : "on " + fold_hosts({hosts.begin(), hosts.end()}) + ", ") +
        finding.message;
    return finding;
  }
  if (has_fabric) return std::nullopt;
  return Finding{.id = "accept.not-run"_id,
                 .message = nodes == 0 ? "no node answered" : "the nodes have no fabric in common"};
}

void judge_node(search::Node node, bool answered, std::vector<Finding> findings, Rig& rig, Ledger& ledger) {
  Subject& subject = rig.journal().node_group.subjects[node];
  const std::string& name = rig.name(node);
  if (answered && !subject.absence.empty() && std::ranges::none_of(findings, is_error))
    findings.push_back({.id = "accept.lacking"_id,
                        .node = name,
                        .message = subject.absence,
                        .remedy = "Check the node's devices and drivers."});
  std::optional<Doubt> doubt;
  if (!answered) doubt = doubt_until_fixed(name, subject.absence);
  for (Finding& finding : findings) {
    if (!is_error_of_set_up(finding)) continue;
    if (!doubt) doubt = doubt_until_fixed(name, finding.message);
    finding.severity = Severity::warning;
  }
  subject.readiness = findings;
  std::vector<Finding> errors;
  std::ranges::copy_if(findings, std::back_inserter(errors), is_error);
  const auto unchecked = std::ranges::find(findings, plan::unchecked_id, &Finding::id);
  NodeOutcome outcome{.node = name, .result = {.stage = std::string(name_of(Stage::inventory))}};
  if (!doubt && unchecked == findings.end()) outcome.result.verdict = Verdict::pass;
  if (unchecked != findings.end()) outcome.reason = unchecked->message;
  if (!ledger.is_rejected(name)) {
    ledger.mark(outcome);
    ledger.add(findings);
    if (!errors.empty()) ledger.reject(Stage::inventory, describe_unready(subject, errors));
    if (doubt) ledger.suspect(Stage::inventory, *doubt);
  }
  if (doubt || ledger.is_rejected(name)) rig.drop(node);
}

}  // namespace

InventoryCheck check_inventory(const plan::Request& request, const std::vector<Subject>& subjects, bool staged) {
  InventoryCheck check;
  cluster::SurveyOutcome surveyed;
  for (const Subject& subject : subjects) {
    if (!subject.absence.empty()) continue;
    surveyed.nodes.push_back(subject.facts);
    surveyed.links[subject.facts.host] = subject.links;
    check.answered.insert(subject.facts.host);
  }
  Result result{.staged = staged};
  Readiness readiness;
  check_nodes(request, surveyed, {}, result, readiness);
  check.findings = std::move(result.findings);
  check.nodes = std::move(readiness.inventory);
  return check;
}

InventoryOutcome judge_inventory(InventoryCheck check, Rig& rig, Ledger& ledger) {
  const NodeGroup& node_group = rig.journal().node_group;
  config::Remedies(rig.request().registry).fill_in(check.findings);
  FindingsByNode by_node = collect_findings(check.findings, node_group);
  if (auto obstacle = find_obstacle(by_node, check.answered.size(), node_group.selection.plugin != nullptr))
    return {.obstacle = obstacle};

  for (search::Node node = 0; node < node_group.subjects.size(); ++node)
    judge_node(node, check.answered.contains(rig.name(node)), std::move(by_node[rig.name(node)]), rig, ledger);
  const std::vector<Finding>& of_cluster = by_node[""];
  ledger.add(of_cluster);
  Verdict verdict =
      std::ranges::count(of_cluster, plan::unchecked_id, &Finding::id) == 0 ? Verdict::pass : Verdict::inconclusive;
  for (const Finding& finding : of_cluster) {
    if (!is_error(finding)) continue;
    ledger.note_cluster_fault(Stage::inventory, finding.id, finding.message);
    verdict = Verdict::fail;
  }
  if (!ledger.stage(Stage::inventory).finished) {
    if (rig.request().baseline) ledger.add(judge::compare_nodes(*rig.request().baseline, check.nodes));
    ledger.acceptance().inventory = std::move(check.nodes);
  }
  return {.at_best = verdict};
}

}  // namespace fabricgate::workflow::accept
