// What became of each node, and the table of nodes by stage.
#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {
namespace {

constexpr std::size_t most_nodes_in_full = 64;

using Nodes = std::span<const NodeDecision* const>;

// Nodes that have the same decision, and the same verdict in every stage.
struct NodeClass {
  bool flawless = false;  // accepted, with no stage that did not pass
  std::vector<const NodeDecision*> nodes;
};

// The worst class comes first.
std::vector<NodeClass> classify_nodes(const Acceptance& acceptance) {
  using Verdicts = std::vector<std::optional<Verdict>>;
  std::map<std::pair<Decision, Verdicts>, std::size_t> index_by_key;
  std::vector<NodeClass> classes;
  for (const NodeDecision& node : acceptance.nodes) {
    Verdicts verdicts;
    for (const StageResult& stage : stage_columns(acceptance)) {
      const NodeStage* own = find_stage(node, stage.name);
      verdicts.push_back(own == nullptr ? std::nullopt : std::optional(own->verdict));
    }
    const bool flawless = node.decision == Decision::accepted &&
                          std::ranges::none_of(verdicts, [](const auto& verdict) { return verdict > Verdict::pass; });
    const auto [found, is_new] = index_by_key.try_emplace({node.decision, verdicts}, classes.size());
    if (is_new) classes.push_back({flawless});
    classes[found->second].nodes.push_back(&node);
  }
  std::ranges::stable_sort(classes, std::greater(),
                           [](const NodeClass& one) { return std::pair(one.nodes.front()->decision, !one.flawless); });
  return classes;
}

// The nodes have the same verdict in the stage. The cell has their worst figure.
TableCell stage_cell(Nodes nodes, const std::string& stage) {
  const NodeStage* first = find_stage(*nodes.front(), stage);
  if (first == nullptr) return {"-"};
  std::optional<double> gbs;
  std::optional<double> latency_us;
  for (const NodeDecision* node : nodes) {
    const NodeStage& own = *find_stage(*node, stage);
    if (own.busbw_gbs) gbs = std::min(gbs.value_or(*own.busbw_gbs), *own.busbw_gbs);
    latency_us = std::max(latency_us, own.latency_us);
  }
  const std::string figure = latency_us ? figure_or_dash(latency_us) + " us" : gbs ? figure_or_dash(gbs) : "";
  if (first->verdict == Verdict::pass) return {figure.empty() ? "pass" : figure, CellStyle::good};
  if (first->verdict == Verdict::fail) return {figure.empty() ? "fail" : "fail " + figure, CellStyle::alarm};
  return {"undecided", CellStyle::doubt};
}

void add_node_row(Nodes nodes, const Acceptance& acceptance, Table& table) {
  Lines names;
  for (const NodeDecision* node : nodes) names.push_back(node->name);
  TableRow& row = table.add_row({fold_hosts(names, max_hosts)});
  row.cells.push_back({std::string(name_of(nodes.front()->decision)), CellStyle::status});
  for (const StageResult& stage : stage_columns(acceptance)) row.cells.push_back(stage_cell(nodes, stage.name));
}

// How many nodes of the class share a row. The exceptions get more rows than the flawless nodes.
std::size_t nodes_in_row(const NodeClass& one, const Acceptance& acceptance) {
  if (acceptance.nodes.size() <= most_nodes_in_full) return 1;
  const std::size_t most_rows = one.flawless || one.nodes.size() > most_nodes_in_full ? 16 : most_nodes_in_full;
  return (one.nodes.size() + most_rows - 1) / most_rows;
}

}  // namespace

std::span<const StageResult> stage_columns(const Acceptance& acceptance) {
  constexpr std::size_t most = 16;
  return std::span(acceptance.stages).first(std::min(acceptance.stages.size(), most));
}

const NodeStage* find_stage(const NodeDecision& node, const std::string& stage) {
  const auto found = std::ranges::find(node.stages, stage, &NodeStage::stage);
  return found == node.stages.end() ? nullptr : &*found;
}

std::vector<NodeOutcome> node_outcomes(const Document& document) {
  std::map<std::string_view, const FaultyNode*> faults;
  std::map<std::string_view, const Doubt*> doubts;
  for (const FaultyNode& fault : document.localization->faulty) faults.emplace(fault.node, &fault);
  for (const Doubt& doubt : document.localization->doubts) doubts.emplace(doubt.node, &doubt);
  std::vector<NodeOutcome> outcomes;
  for (const NodeDecision& node : document.acceptance->nodes) {
    NodeOutcome& outcome = outcomes.emplace_back(NodeOutcome{.node = &node, .cause = node.reason});
    // Each entry is used once, so that a damaged result that repeats a name cannot multiply a long ticket.
    if (const auto found = faults.extract(node.name); found && node.decision == Decision::rejected) {
      const FaultyNode& fault = *found.mapped();
      const Repair repair = fault.repair.value_or(Repair{.part = fault.nic ? "NIC " + *fault.nic : ""});
      outcome = {&node, repair.part, repair.cause.empty() ? node.reason : repair.cause, repair.action, fault.ticket};
    }
    if (const auto found = doubts.extract(node.name); found && node.decision == Decision::undecided) {
      if (!found.mapped()->reason.empty()) outcome.cause = found.mapped()->reason;
      outcome.action = found.mapped()->next_test;
    }
    if (outcome.cause.empty() && node.failed_stage) outcome.cause = "did not pass the stage " + *node.failed_stage;
  }
  return outcomes;
}

Section describe_node_table(const Acceptance& acceptance) {
  if (acceptance.nodes.empty()) return {};
  Table table{.caption =
                  "The worst nodes come first. A figure is busbw in GB/s, unless it is marked as latency in us. A dash "
                  "means that the node took no part: a rejected node drops out.",
              .columns = {{"Node"}, {"Decision"}}};
  for (const StageResult& stage : stage_columns(acceptance)) table.columns.push_back({stage.name, true});
  for (const NodeClass& one : classify_nodes(acceptance)) {
    const std::size_t size = nodes_in_row(one, acceptance);
    for (Nodes rest = one.nodes; !rest.empty(); rest = rest.subspan(std::min(size, rest.size())))
      add_node_row(rest.first(std::min(size, rest.size())), acceptance, table);
  }
  if (table.rows.size() < acceptance.nodes.size())
    table.omitted = "A row of several nodes shows their worst figures; --format csv has a row for each node.";
  return {"nodes", "Nodes by stage", {{.kind = BlockKind::node_table, .table = table}}};
}

}  // namespace fabricgate::report
