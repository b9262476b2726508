#include "workflow/accept/ledger.hpp"

#include "base/host_list.hpp"
#include "base/utc.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow::accept {
namespace {

std::string identity_of(const Finding& finding) {
  return finding.id + '\n' + finding.node.value_or("") + '\n' + finding.device.value_or("") + '\n' + finding.message;
}

bool came_and_went(const Doubt& doubt) {
  return std::ranges::any_of(doubt.found_with, &Conditions::needs_soak);
}

// The line that has this label, without the label and the full stop.
std::string ticket_line(const std::vector<std::string>& ticket, const std::string& label) {
  const auto line = std::ranges::find_if(ticket, [&](const std::string& each) { return each.starts_with(label); });
  return line == ticket.end() ? "" : line->substr(label.size(), line->size() - label.size() - 1);
}

std::string summarize_stage(const Acceptance& acceptance, const std::string& stage) {
  std::map<Verdict, std::vector<std::string>> nodes;
  for (const NodeDecision& node : acceptance.nodes) {
    const auto result = std::ranges::find(node.stages, stage, &NodeStage::stage);
    if (result != node.stages.end()) nodes[result->verdict].push_back(node.name);
  }
  std::vector<std::string> parts{counted(nodes[Verdict::pass].size(), "node") + " passed"};
  if (!nodes[Verdict::fail].empty()) parts.push_back(fold_hosts(nodes[Verdict::fail]) + " failed");
  if (!nodes[Verdict::inconclusive].empty()) parts.push_back(fold_hosts(nodes[Verdict::inconclusive]) + " undecided");
  const auto is_cluster_fault = [&](const HistoryEntry& entry) {
    return !entry.node && entry.stage == stage && !entry.cleared;
  };
  const auto fault = std::ranges::find_if(acceptance.history, is_cluster_fault);
  if (fault != acceptance.history.end() && verdict_so_far(acceptance, stage) != Verdict::pass)
    parts.push_back(fault->reason);
  return join(parts, "; ");
}

}  // namespace

Verdict verdict_so_far(const Acceptance& acceptance, const std::string& stage) {
  Verdict verdict = Verdict::pass;
  for (const TestFigures& figures : acceptance.measurements) {
    if (figures.stage == stage) verdict = std::max(verdict, figures.verdict);
  }
  for (const NodeDecision& node : acceptance.nodes) {
    const auto result = std::ranges::find(node.stages, stage, &NodeStage::stage);
    if (result != node.stages.end()) verdict = std::max(verdict, result->verdict);
  }
  return verdict;
}

Doubt doubt_until_fixed(const std::string& node, const std::string& reason) {
  return {.node = node, .reason = reason, .next_test = "Fix that, then retest with --from and this result."};
}

std::string rejection_reason(const FaultyNode& fault) {
  return fault.repair ? fault.repair->part + ": " + fault.repair->cause : "see its ticket";
}

Ledger::Ledger(Document document)
    : acceptance_(std::move(*document.acceptance)),
      found_(std::move(*document.localization)),
      checks_(std::move(document.result.checks)) {
  for (std::size_t index = 0; index < acceptance_.nodes.size(); ++index)
    index_of_[acceptance_.nodes[index].name] = index;
  for (const FaultyNode& fault : found_.faulty) rejected_.insert(fault.node);
  for (const Doubt& doubt : checkpoint().suspects) suspects_.insert(doubt.node);
  for (const Finding& finding : checkpoint().findings) known_findings_.insert(identity_of(finding));
}

void Ledger::adopt(const Plan& plan) {
  std::vector<StageResult>& stages = acceptance_.stages;
  // The plan of a resumed run may lack a stage, because the nodes that it needs are gone.
  for (const PlannedStage& planned : plan.stages) {
    const auto listed = std::ranges::find(stages, planned.result.name, &StageResult::name);
    if (listed == stages.end()) {
      stages.push_back(planned.result);
    } else if (!listed->finished) {
      listed->tests = planned.result.tests;
      listed->expected_rounds = planned.result.expected_rounds;
      listed->expected_seconds = planned.result.expected_seconds;
    }
  }
  constexpr auto names = spellings(Stage());
  std::ranges::stable_sort(stages, {}, [&](const StageResult& each) { return std::ranges::find(names, each.name); });
  acceptance_.skipped = plan.skipped;
  std::erase_if(acceptance_.skipped, [&](const LeftOut& skipped) {
    return std::ranges::count(stages, skipped.name, &StageResult::name) != 0;
  });
}

void Ledger::enlist(const std::string& node) {
  if (index_of_.try_emplace(node, acceptance_.nodes.size()).second) acceptance_.nodes.push_back({.name = node});
}

StageResult& Ledger::stage(Stage stage) {
  return *std::ranges::find(acceptance_.stages, name_of(stage), &StageResult::name);
}

// A fault that still stands from an earlier attempt keeps its entry, and so the time at which it was first found.
void Ledger::note(HistoryEntry entry) {
  const auto is_same = [&](const HistoryEntry& other) {
    return !other.cleared && std::tie(other.node, other.decision, other.stage, other.part) ==
                                 std::tie(entry.node, entry.decision, entry.stage, entry.part);
  };
  if (std::ranges::any_of(acceptance_.history, is_same)) return;
  entry.found = utc_now();
  acceptance_.history.push_back(std::move(entry));
}

void Ledger::note_cluster_fault(Stage stage, const std::string& part, const std::string& reason) {
  note({.stage = std::string(name_of(stage)), .part = part, .reason = reason});
}

// A node that was rejected in the loopback runs in the pairs too. Their ticket is better if it names a NIC.
void Ledger::refine(FaultyNode fault) {
  FaultyNode& known = *std::ranges::find(found_.faulty, fault.node, &FaultyNode::node);
  if (known.nic || !fault.nic || !fault.repair || !known.repair) return;
  std::erase_if(acceptance_.history, [&](const HistoryEntry& entry) {
    return entry.node == fault.node && !entry.cleared && entry.part == known.repair->part;
  });
  note({.node = fault.node,
        .stage = std::string(name_of(Stage::loopback)),
        .part = fault.repair->part,
        .reason = fault.repair->cause});
  known = std::move(fault);
}

void Ledger::reject(Stage stage, FaultyNode fault) {
  const std::string name(name_of(stage));
  mark({.node = fault.node, .result = {.stage = name, .verdict = Verdict::fail}});
  if (!rejected_.insert(fault.node).second) return refine(std::move(fault));
  // The fault explains the doubts about this node, and those about a partner that only it can have harmed.
  std::erase_if(checkpoint().suspects, [&](const Doubt& doubt) {
    const auto with_it = [&](const Conditions& conditions) { return conditions.partner == fault.node; };
    if (doubt.node != fault.node && (doubt.found_with.empty() || !std::ranges::all_of(doubt.found_with, with_it)))
      return false;
    suspects_.erase(doubt.node);
    std::erase_if(acceptance_.history, [&](const HistoryEntry& entry) {
      return entry.node == doubt.node && entry.decision == Decision::undecided && !entry.cleared &&
             (entry.reason == doubt.reason || entry.found >= acceptance_.attempts.back().started);
    });
    return true;
  });
  const Repair repair = fault.repair.value_or(Repair());
  note({.node = fault.node, .stage = name, .part = repair.part, .reason = repair.cause});
  found_.faulty.push_back(std::move(fault));
}

void Ledger::suspect(Stage stage, Doubt doubt) {
  if (is_rejected(doubt.node)) return;
  mark({.node = doubt.node, .result = {.stage = std::string(name_of(stage))}});
  note({.node = doubt.node,
        .decision = Decision::undecided,
        .stage = std::string(name_of(stage)),
        .reason = doubt.reason});
  std::vector<Doubt>& suspects = checkpoint().suspects;
  if (suspects_.insert(doubt.node).second) return suspects.push_back(std::move(doubt));
  // Keep the first reason, and all that a retest must know of the later ones.
  Doubt& first = *std::ranges::find(suspects, doubt.node, &Doubt::node);
  std::ranges::move(doubt.found_with, std::back_inserter(first.found_with));
}

void Ledger::mark(const NodeOutcome& outcome) {
  NodeDecision& decision = node(outcome.node);
  const NodeStage& now = outcome.result;
  if (decision.reason.empty()) decision.reason = outcome.reason;
  const auto known = std::ranges::find(decision.stages, now.stage, &NodeStage::stage);
  if (known == decision.stages.end()) return decision.stages.push_back(now);
  known->verdict = std::max(known->verdict, now.verdict);
  if (now.latency_us) known->latency_us = now.latency_us;
  if (!now.busbw_gbs) return;
  const bool keeps_slowest = now.stage == name_of(Stage::rails) && known->busbw_gbs;
  known->busbw_gbs = keeps_slowest ? std::min(known->busbw_gbs, now.busbw_gbs) : now.busbw_gbs;
}

void Ledger::add(const std::vector<Finding>& findings) {
  for (Finding finding : findings) {
    finding.check.reset();
    if (known_findings_.insert(identity_of(finding)).second) checkpoint().findings.push_back(std::move(finding));
  }
}

void Ledger::add_network_faults(Stage stage, Localization& found) {
  for (FaultySwitch& fault : found.switches) {
    if (fault.certain)
      note_cluster_fault(stage, ticket_line(fault.ticket, "Part: "), ticket_line(fault.ticket, "Evidence: "));
    found_.switches.push_back(std::move(fault));
  }
  for (FailingPath& path : found.paths) {
    if (std::ranges::count(found_.paths, path.nodes, &FailingPath::nodes) != 0) continue;
    const std::string ends = join(path.nodes, " and ");
    if (path.certain)
      note_cluster_fault(stage, "the path between " + ends,
                         ends + " pass with other partners, but fail with each other");
    found_.paths.push_back(std::move(path));
  }
  if (found.groups.empty() || !found_.groups.empty()) return;
  note_cluster_fault(
      stage, "the links between groups",
      "the nodes form " + counted(found.groups.size(), "group") + " that are fast within and slow between");
  found_.groups = std::move(found.groups);
  found_.between_groups_gbs = found.between_groups_gbs;
}

void Ledger::add(const Test& test, TestOutcome outcome) {
  Localization& found = outcome.found;
  for (TrialResult& trial : found.trials) trial.stage = name_of(test.stage);
  std::ranges::move(found.trials, std::back_inserter(found_.trials));
  if (found.soak) {
    checkpoint().soaked_seconds += found.soak->seconds;
    found.soak->seconds = checkpoint().soaked_seconds;
    found.soak->rounds += found_.soak ? found_.soak->rounds : 0;
    found_.soak = std::move(found.soak);
  }
  for (const NodeOutcome& each : outcome.nodes) {
    if (outcome.finished) mark(each);
  }
  for (Doubt& doubt : found.doubts) {
    if (outcome.finished || came_and_went(doubt)) suspect(test.stage, std::move(doubt));
  }
  for (FaultyNode& fault : found.faulty) {
    if (outcome.finished || fault.intermittent) reject(test.stage, std::move(fault));
  }
  add(outcome.findings);
  if (!outcome.finished) return;

  add_network_faults(test.stage, found);
  if (outcome.figures) acceptance_.measurements.push_back(std::move(*outcome.figures));
  if (outcome.baseline) checkpoint().baseline.push_back(std::move(*outcome.baseline));
  if (outcome.fastest_pair && checks_.empty()) {
    checks_ = {std::move(*outcome.fastest_pair)};
    found_.typical_gbs = found.typical_gbs;
    found_.slow_below_gbs = found.slow_below_gbs;
    found_.method = std::move(found.method);
    found_.rounds = found.rounds;
  }
  checkpoint().finished_tests.push_back(test.id());
}

void Ledger::finish(Stage stage, Verdict at_best, const std::string& summary) {
  StageResult& result = this->stage(stage);
  result.finished = true;
  result.verdict = std::max(at_best, verdict_so_far(acceptance_, result.name));
  result.summary = summary.empty() ? summarize_stage(acceptance_, result.name) : summary;
}

Document Ledger::document() && {
  Document document{.localization = std::move(found_), .acceptance = std::move(acceptance_)};
  document.result.checks = std::move(checks_);
  document.result.staged = staged_;
  return document;
}

}  // namespace fabricgate::workflow::accept
