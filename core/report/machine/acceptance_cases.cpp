// The test cases of an acceptance: the decision, each stage and each node.
#include <set>

#include "fabricgate/text.hpp"
#include "report/description/acceptance/acceptance.hpp"
#include "report/machine/test_cases.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace {

Verdict verdict_for(Decision decision) {
  if (decision == Decision::accepted) return Verdict::pass;
  return decision == Decision::rejected ? Verdict::fail : Verdict::inconclusive;
}

std::string case_message(std::string_view word, const Result& result, const std::string& reason) {
  return in_capitals(word) + (result.staged ? " (staged)" : "") + (reason.empty() ? "" : ": " + printable(reason));
}

TestCase decision_case(const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  const std::string qualifier = acceptance.dry_run ? "only a plan; " : acceptance.complete ? "" : "incomplete; ";
  return {
      .name = "fabricgate accept",
      .verdict = document.result.verdict,
      .message = case_message(name_of(acceptance.decision), document.result, qualifier + acceptance_headline(document)),
      .findings = text_findings(document.result, {}),
      .properties = {{"cluster", acceptance.cluster},
                     {"decision", std::string(name_of(acceptance.decision))},
                     {"complete", acceptance.complete ? "true" : "false"}}};
}

TestCase node_case(const NodeOutcome& outcome, const Result& result) {
  const NodeDecision& node = *outcome.node;
  TestCase test{.name = "node " + printable(node.name),
                .verdict = verdict_for(node.decision),
                .message = case_message(name_of(node.decision), result,
                                        (outcome.part.empty() ? "" : outcome.part + ": ") + outcome.cause),
                .properties = {{"decision", std::string(name_of(node.decision))},
                               {"failed_stage", node.failed_stage.value_or("")},
                               {"part", outcome.part},
                               {"action", outcome.action}}};
  for (const std::string& line : outcome.ticket) test.findings += printable(line) + "\n";
  return test;
}

}  // namespace

std::vector<TestCase> acceptance_cases(const Document& document) {
  const Result& result = document.result;
  std::vector<TestCase> tests{decision_case(document)};
  for (const StageResult& stage : document.acceptance->stages) {
    tests.push_back({.name = "stage " + printable(stage.name),
                     .verdict = stage_verdict(stage),
                     .message = case_message(name_of(stage_verdict(stage)), result, stage_summary(stage)),
                     .seconds = std::clamp(stage.seconds, 0.0, 1e12)});
  }
  const auto add_untested = [&](const std::string& name, const std::string& reason) {
    tests.push_back({.name = printable(name), .message = "Not tested: " + printable(reason), .skipped = true});
  };
  for (const LeftOut& stage : document.acceptance->skipped) add_untested("stage " + stage.name, stage.reason);
  std::set<std::string_view> decided;
  for (const NodeOutcome& outcome : node_outcomes(document)) {
    tests.push_back(node_case(outcome, result));
    decided.insert(outcome.node->name);
  }
  for (const LeftOut& node : result.left_out) {
    if (!decided.contains(node.name)) add_untested("node " + node.name, node.reason);
  }
  return tests;
}

}  // namespace fabricgate::report
