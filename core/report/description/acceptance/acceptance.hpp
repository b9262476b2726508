// What a report says about an acceptance. Each function needs a document that has an `acceptance`.
#pragma once

#include "report/description/description.hpp"

namespace fabricgate::report {

// Everything but whether the run was staged, which describe() adds to any result.
ResultDescription describe_acceptance(const Document& document, const Detail& detail);
// The outcome in one line, as in "3 of 16 nodes rejected, 13 accepted".
std::string acceptance_headline(const Document& document);

// A node's decision, together with what the localization says about the node. It points into the document.
struct NodeOutcome {
  const NodeDecision* node = nullptr;
  std::string part;    // empty if no part was named
  std::string cause;   // empty for an accepted node
  std::string action;  // the repair of a rejected node, or the test that would decide an undecided one
  Lines ticket;
};
std::vector<NodeOutcome> node_outcomes(const Document& document);

// A stage that did not finish never counts as a pass.
Verdict stage_verdict(const StageResult& stage);
// What came of a stage, as a lower-case clause.
std::string stage_summary(const StageResult& stage);
// The stages that get a column in a table of nodes. That is all of them, unless the result is damaged.
std::span<const StageResult> stage_columns(const Acceptance& acceptance);
// Null if the node took no part in the stage.
const NodeStage* find_stage(const NodeDecision& node, const std::string& stage);

}  // namespace fabricgate::report
