// What an acceptance has found so far. It holds nothing that a saved result lacks, so --from can rebuild it.
#pragma once

#include <set>

#include "model/stored/document.hpp"
#include "workflow/accept/plan.hpp"

namespace fabricgate::workflow::accept {

// How one node did in one test.
struct NodeOutcome {
  std::string node;
  NodeStage result;
  std::string reason;  // why it did not pass, if neither a fault nor a doubt of its own says so
};

struct TestOutcome {
  bool finished = false;
  std::vector<NodeOutcome> nodes;
  Localization found;  // the faults, the doubts and the trials
  std::vector<Finding> findings;
  std::optional<TestFigures> figures;
  std::optional<CheckResult> fastest_pair;
  std::optional<BaselineCheck> baseline;
};

class Ledger {
 public:
  // `document` has an acceptance with a checkpoint, and a localization. See attempts.hpp.
  explicit Ledger(Document document);

  // Adds the stages and the nodes that are not listed yet.
  void adopt(const Plan& plan);
  void enlist(const std::string& node);
  void set_staged(bool staged) { staged_ = staged; }

  void reject(Stage stage, FaultyNode fault);
  // Leaves the node undecided in this stage, and in the end, whatever it passes later.
  void suspect(Stage stage, Doubt doubt);
  // Keeps the worst verdict of the stage's tests.
  void mark(const NodeOutcome& outcome);
  // Skips the findings that it already has.
  void add(const std::vector<Finding>& findings);
  // Of a test that has not finished, it keeps only what a repeat of the test might not find again.
  void add(const Test& test, TestOutcome outcome);
  void note_cluster_fault(Stage stage, const std::string& part, const std::string& reason);

  // The stage's verdict is the worst of `at_best`, its tests and its nodes. `summary` replaces the usual one.
  void finish(Stage stage, Verdict at_best = Verdict::pass, const std::string& summary = "");

  bool is_rejected(const std::string& node) const { return rejected_.contains(node); }
  bool is_suspect(const std::string& node) const { return suspects_.contains(node); }
  StageResult& stage(Stage stage);
  Acceptance& acceptance() { return acceptance_; }
  Checkpoint& checkpoint() { return *acceptance_.checkpoint; }
  Localization& found() { return found_; }

  // The result so far, before decide() in decision.hpp.
  Document document() &&;

 private:
  NodeDecision& node(const std::string& name) { return acceptance_.nodes[index_of_.at(name)]; }
  void add_network_faults(Stage stage, Localization& found);
  void note(HistoryEntry entry);
  void refine(FaultyNode fault);

  Acceptance acceptance_;
  Localization found_;
  std::vector<CheckResult> checks_;
  bool staged_ = false;
  std::map<std::string, std::size_t> index_of_;
  std::set<std::string> rejected_;
  std::set<std::string> suspects_;
  std::set<std::string> known_findings_;
};

// The worst verdict among the stage's tests and nodes.
Verdict verdict_so_far(const Acceptance& acceptance, const std::string& stage);

Doubt doubt_until_fixed(const std::string& node, const std::string& reason);

// The part and the cause of a fault, as in "NIC mlx5_1: it runs at PCIe x8 instead of x16".
std::string rejection_reason(const FaultyNode& fault);

}  // namespace fabricgate::workflow::accept
