#include "workflow/accept/decision.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/utc.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow::accept {
namespace {

constexpr const char* resume_remedy = "Continue with --from and this result.";

const NodeStage* result_in(const NodeDecision& node, const std::string& stage) {
  const auto found = std::ranges::find(node.stages, stage, &NodeStage::stage);
  return found == node.stages.end() ? nullptr : &*found;
}

class Decider {
 public:
  explicit Decider(Document& document)
      : result_(document.result), acceptance_(*document.acceptance), found_(*document.localization) {
    for (std::size_t index = 0; index < found_.faulty.size(); ++index) faulty_[found_.faulty[index].node] = index;
    for (const Doubt& doubt : acceptance_.checkpoint->suspects) suspects_[doubt.node] = &doubt;
    for (const FaultyNode& fault : acceptance_.retest.rejected) rejected_before_[fault.node] = &fault;
  }

  void decide(const std::optional<Finding>& stop) {
    acceptance_.complete = found_.complete =
        !acceptance_.stages.empty() && std::ranges::all_of(acceptance_.stages, &StageResult::finished);
    if (stop) findings_.push_back(*stop);
    if (!acceptance_.complete && !stop) {
      findings_.push_back({.id = "accept.unfinished"_id,
                           .severity = Severity::warning,
                           .message = "this result was saved before every stage had finished"});
    }
    result_.record(acceptance_.complete ? Verdict::pass : Verdict::inconclusive);
    for (StageResult& stage : acceptance_.stages) {
      if (!stage.finished) stage.verdict = std::max(Verdict::inconclusive, verdict_so_far(acceptance_, stage.name));
      result_.record(stage.verdict);
    }
    for (NodeDecision& node : acceptance_.nodes) decide_node(node);
    for (const CheckResult& check : result_.checks) result_.record(check.verdict);
    result_.add(findings_);
    result_.add(acceptance_.checkpoint->findings);
    found_.healthy_list = fold_hosts(found_.healthy, max_hosts);
    found_.further_rounds = acceptance_.checkpoint->rounds - found_.rounds;
    count_pairs();
  }

 private:
  // A node is healthy if it took part in every stage and its own tests left no doubt. It is accepted if every group
  // that it was in passed too.
  void decide_node(NodeDecision& node) {
    const auto took_part = [&](const StageResult& stage) { return stage.finished && result_in(node, stage.name); };
    const auto missed = std::ranges::find_if_not(acceptance_.stages, took_part);
    const auto worst = std::ranges::max_element(node.stages, {}, &NodeStage::verdict);
    const bool passed = worst != node.stages.end() && worst->verdict == Verdict::pass;
    node.failed_stage = passed || worst == node.stages.end() ? std::nullopt : std::optional(worst->stage);
    if (faulty_.contains(node.name)) return reject(node, found_.faulty[faulty_.at(node.name)]);

    const bool healthy = acceptance_.complete && missed == acceptance_.stages.end() && !suspects_.contains(node.name);
    if (!(healthy && passed) && rejected_before_.contains(node.name)) return keep_rejected(node);
    node.decision = healthy && passed ? Decision::accepted : Decision::undecided;
    if (node.decision == Decision::undecided) result_.record(Verdict::inconclusive);
    if (!passed && node.failed_stage && node.reason.empty())
      node.reason = "the node did not pass the stage " + *node.failed_stage;
    if (healthy) return found_.healthy.push_back(node.name);

    Doubt doubt{.node = node.name,
                .reason = "the run stopped before the node had passed every stage",
                .next_test = resume_remedy};
    if (suspects_.contains(node.name)) {
      doubt = *suspects_.at(node.name);
      findings_.push_back({.id = "accept.undecided"_id,
                           .severity = Severity::warning,
                           .node = node.name,
                           .message = doubt.reason,
                           .remedy = doubt.next_test});
    } else if (acceptance_.complete) {
      doubt.reason = "the node was not tested in the stage " + missed->name;
      doubt.next_test = "Remove what kept that stage from running, then retest with --from and this result.";
    }
    node.reason = doubt.reason;
    found_.undecided.push_back(node.name);
    found_.doubts.push_back(std::move(doubt));
  }

  void reject(NodeDecision& node, const FaultyNode& fault) {
    node.decision = Decision::rejected;
    node.reason = rejection_reason(fault);
    findings_.push_back({.id = "accept.rejected"_id,
                         .node = node.name,
                         .device = fault.nic,
                         .message = "rejected in the stage " + node.failed_stage.value_or("") + ". " + node.reason,
                         .remedy = fault.repair ? fault.repair->action : ""});
  }

  void keep_rejected(NodeDecision& node) {
    const std::string why =
        suspects_.contains(node.name) ? suspects_.at(node.name)->reason : "the node has not passed every stage since";
    const std::string mark = "From an earlier attempt; this one did not clear it, because " + why + ".";
    FaultyNode& fault = found_.faulty.emplace_back(*rejected_before_.at(node.name));
    std::erase_if(fault.ticket, [](const std::string& line) { return line.starts_with("From an earlier attempt;"); });
    fault.ticket.push_back(mark);
    found_.carried_over.push_back(node.name);
    for (const HistoryEntry& entry : acceptance_.history) {
      if (entry.node == node.name && entry.decision == Decision::rejected) node.failed_stage = entry.stage;
    }
    reject(node, fault);
    findings_.back().message += ". " + mark.substr(0, mark.size() - 1);
  }

  void count_pairs() {
    std::set<std::pair<std::string, std::string>> tried;
    for (const TrialResult& trial : found_.trials) {
      if (trial.nodes.size() == 2 && !trial.rail) tried.emplace(std::minmax(trial.nodes[0], trial.nodes[1]));
    }
    found_.pairs_tried = tried.size();
    found_.pairs_possible = acceptance_.nodes.size() * (acceptance_.nodes.size() - 1) / 2;
  }

  Result& result_;
  Acceptance& acceptance_;
  Localization& found_;
  std::map<std::string, std::size_t> faulty_;  // indices into `found_.faulty`
  std::map<std::string, const Doubt*> suspects_;
  std::map<std::string, const FaultyNode*> rejected_before_;
  std::vector<Finding> findings_;
};

}  // namespace

Document decide(Ledger ledger, const std::optional<Finding>& stop) {
  Document document = std::move(ledger).document();
  Decider(document).decide(stop);
  const Verdict verdict = document.result.verdict;
  document.acceptance->decision = verdict == Verdict::pass   ? Decision::accepted
                                  : verdict == Verdict::fail ? Decision::rejected
                                                             : Decision::undecided;
  return document;
}

void add_outside_result(const Result& outside, Document& document) {
  Result& result = document.result;
  Acceptance& acceptance = *document.acceptance;
  for (Finding finding : outside.findings) {
    // Such an error kept a test from running, or followed it. It shows no fault of the cluster.
    if (finding.severity == Severity::error) {
      result.record(outside.verdict == Verdict::error ? Verdict::error : Verdict::inconclusive);
      acceptance.decision = std::max(acceptance.decision, Decision::undecided);
      if (outside.verdict != Verdict::error) finding.severity = Severity::warning;
    }
    result.findings.push_back(std::move(finding));
  }
  result.sort_findings();
}

std::optional<Baseline> close_attempt(Document& document) {
  Acceptance& acceptance = *document.acceptance;
  if (!acceptance.complete) return std::nullopt;
  const bool accepted = acceptance.decision == Decision::accepted;
  const std::set<std::string> healthy(document.localization->healthy.begin(), document.localization->healthy.end());
  for (HistoryEntry& entry : acceptance.history) {
    // A run without some of the nodes may have avoided a fault of the network.
    if (!entry.cleared && (entry.node ? healthy.contains(*entry.node) : accepted)) entry.cleared = utc_now();
  }
  std::vector<BaselineCheck> checks = std::move(acceptance.checkpoint->baseline);
  acceptance.checkpoint.reset();
  acceptance.retest.rejected.clear();
  if (accepted) acceptance.retest = {};
  if (!accepted || checks.empty()) return std::nullopt;
  return Baseline{.checks = std::move(checks), .nodes = acceptance.inventory};
}

}  // namespace fabricgate::workflow::accept
