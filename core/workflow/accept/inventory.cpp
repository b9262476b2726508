#include "workflow/accept/inventory.hpp"

#include "base/finding_id.hpp"
#include "judge/baseline/baseline.hpp"
#include "plan/requirements.hpp"
#include "workflow/doctor/doctor.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow::accept {
namespace {

using FindingsByNode = std::map<std::string, std::vector<Finding>>;

// A node with such an error must be repaired, even if every node has it. Any other error that all the nodes share, such
// as a missing library or a low memory limit, more likely comes from how the job was started.
bool shows_faulty_hardware(const Finding& finding) {
  constexpr std::array prefixes{"expect.", "nic.", "nvlink.", "pcie.", "port.", "roce."};
  const bool is_access = finding.id == "port.device-node-denied"_id || finding.id == "port.no-device-node"_id;
  return !is_access &&
         std::ranges::any_of(prefixes, [&](const char* prefix) { return finding.id.starts_with(prefix); });
}

// `doctor` and the plan of the pairs make many of the same checks.
FindingsByNode collect_findings(const std::vector<Finding>& of_doctor, const NodeGroup& node_group) {
  FindingsByNode by_node;
  const auto add = [&](const Finding& finding) {
    // The nodes that lack the fabric were left out when it was chosen for the others.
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
  std::map<std::string, std::set<std::string>> sharers;
  for (const auto& [node, findings] : by_node) {
    for (Finding finding : findings) {
      if (!is_error(finding) || (has_fabric && shows_faulty_hardware(finding))) continue;
      if (node.empty()) return finding;
      sharers[finding.id].insert(node);
      if (sharers[finding.id].size() < nodes) continue;
      finding.node.reset();
      finding.message = "on every node, " + finding.message;
      return finding;
    }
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
  subject.readiness = findings;
  std::vector<Finding> errors;
  std::ranges::copy_if(findings, std::back_inserter(errors), is_error);
  const auto unchecked = std::ranges::find(findings, plan::unchecked_id, &Finding::id);
  NodeOutcome outcome{.node = name, .result = {.stage = std::string(name_of(Stage::inventory))}};
  if (answered && unchecked == findings.end()) outcome.result.verdict = Verdict::pass;
  if (unchecked != findings.end()) outcome.reason = unchecked->message;
  if (!ledger.is_rejected(name)) {
    ledger.mark(outcome);
    ledger.add(findings);
    if (!errors.empty()) ledger.reject(Stage::inventory, describe_unready(subject, errors));
    if (!answered)
      ledger.suspect(
          Stage::inventory,
          {.node = name, .reason = subject.absence, .next_test = "Fix that, then retest with --from and this result."});
  }
  if (!answered || ledger.is_rejected(name)) rig.drop(node);
}

}  // namespace

InventoryCheck check_inventory(const plan::Request& request, const std::vector<Subject>& subjects, bool staged) {
  InventoryCheck check;
  cluster::SurveyOutcome surveyed;
  for (const Subject& subject : subjects) {
    if (!subject.absence.empty()) continue;
    surveyed.nodes.push_back(subject.facts);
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
