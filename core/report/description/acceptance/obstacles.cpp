// The one table of all that keeps a cluster from being accepted. It must fit on the first screen, even if dozens of
// nodes are rejected.
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {
namespace {

using Outcomes = std::vector<const NodeOutcome*>;

void add_obstacle(const Lines& cells, Table& table) {
  TableRow& row = table.add_row(cells);
  row.cells[0].style = CellStyle::status;
  row.cells[1].style = CellStyle::key;
  if (cells.back().empty()) row.cells.back().text = cells[0] == "rejected" ? "See the tickets." : "See the findings.";
}

// The largest group comes first.
std::vector<Outcomes> group_outcomes(const Outcomes& outcomes, Lines (*key_of)(const NodeOutcome&)) {
  std::vector<Outcomes> groups;
  std::map<Lines, std::size_t> index_by_key;
  for (const NodeOutcome* outcome : outcomes) {
    const auto [found, is_new] = index_by_key.try_emplace(key_of(*outcome), groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(outcome);
  }
  std::ranges::stable_sort(groups, std::greater(), &Outcomes::size);
  return groups;
}

std::string folded_names(const Outcomes& outcomes) {
  Lines names;
  for (const NodeOutcome* outcome : outcomes) names.push_back(outcome->node->name);
  return fold_hosts(names, max_hosts);
}

// As in "NIC mlx5_1: gpu[03,17]; GPUs or NVLink: gpu09".
std::string nodes_by_part(const Outcomes& outcomes) {
  Lines parts;
  for (const Outcomes& group : group_outcomes(outcomes, [](const NodeOutcome& one) { return Lines{one.part}; }))
    parts.push_back((group.front()->part.empty() ? "" : group.front()->part + ": ") + folded_names(group));
  return join(parts, "; ");
}

// A few faults get a row each. If there are more, the nodes that need the same action share a row, without the causes.
void add_nodes(const std::vector<NodeOutcome>& all, Decision decision, Table& table) {
  constexpr std::size_t longest_name_cell = 40;
  const std::size_t most_rows = decision == Decision::rejected ? 5 : 2;
  const std::string status(name_of(decision));
  Outcomes outcomes;
  for (const NodeOutcome& outcome : all) {
    if (outcome.node->decision == decision) outcomes.push_back(&outcome);
  }
  const auto alike =
      group_outcomes(outcomes, [](const NodeOutcome& one) { return Lines{one.part, one.cause, one.action}; });
  if (alike.size() <= most_rows) {
    for (const Outcomes& group : alike) {
      const NodeOutcome& first = *group.front();
      const std::string names = folded_names(group);
      const std::string fault = (first.part.empty() ? "" : first.part + ": ") + first.cause;
      const bool fits = group.size() == 1 || names.size() <= longest_name_cell;
      add_obstacle({status, fits ? names : counted(group.size(), "node"), fits ? fault : fault + " (" + names + ")",
                    first.action},
                   table);
    }
    return;
  }
  const auto by_action = group_outcomes(outcomes, [](const NodeOutcome& one) { return Lines{one.action}; });
  const std::size_t own_rows = by_action.size() <= most_rows ? by_action.size() : most_rows - 1;
  Outcomes rest;
  for (std::size_t index = 0; index < by_action.size(); ++index) {
    const Outcomes& group = by_action[index];
    if (index < own_rows) {
      add_obstacle({status, counted(group.size(), "node"), nodes_by_part(group), group.front()->action}, table);
    } else {
      rest.insert(rest.end(), group.begin(), group.end());
    }
  }
  if (!rest.empty())
    add_obstacle({status, counted(rest.size(), "node"), nodes_by_part(rest), "See each node's ticket."}, table);
}

// Adds the first few rows, and one more that names the rest.
void add_first_few(const std::vector<Lines>& rows, const char* where_to_look, Table& table) {
  constexpr std::size_t most_rows = 3;
  constexpr std::size_t most_names = 12;
  const std::size_t own_rows = rows.size() <= most_rows ? rows.size() : most_rows - 1;
  for (std::size_t index = 0; index < own_rows; ++index) add_obstacle(rows[index], table);
  if (own_rows == rows.size()) return;
  Lines names;
  for (std::size_t index = own_rows; index < rows.size() && names.size() < most_names; ++index) {
    if (!has(names, rows[index][1])) names.push_back(rows[index][1]);
  }
  add_obstacle({rows[own_rows][0], std::to_string(rows.size() - own_rows) + " more",
                join(names, "; ") + (names.size() == most_names ? "; ..." : ""), where_to_look},
               table);
}

// The rest of the ticket's first line that starts with one of the labels.
std::optional<std::string> labelled_line(const Block& ticket, std::initializer_list<std::string_view> labels) {
  for (const std::string& line : ticket.lines) {
    for (const std::string_view label : labels) {
      if (line.starts_with(label)) return line.substr(label.size());
    }
  }
  return std::nullopt;
}

// A switch's ticket labels its evidence. That of the groups or the bad paths starts with it, and lists them.
std::string what_was_seen(const Block& ticket) {
  constexpr std::size_t most_listed = 3;
  if (const auto evidence = labelled_line(ticket, {"Evidence: "})) return *evidence;
  const auto end = std::ranges::find_if(
      ticket.lines, [](const auto& line) { return line.starts_with("Action: ") || line.starts_with("Next: "); });
  if (end == ticket.lines.begin()) return "";
  Lines listed(ticket.lines.begin() + 1, end);
  if (listed.size() > most_listed) {
    listed.resize(most_listed);
    listed.emplace_back("the ticket has the rest");
  }
  return ticket.lines.front() + (listed.empty() ? "" : " " + join(listed, "; "));
}

std::vector<Lines> network_rows(const Localization& search) {
  std::vector<Block> tickets = describe_network_tickets(search, Detail());
  std::ranges::stable_partition(tickets, [](const Block& ticket) { return ticket.status == "faulty"; });
  std::vector<Lines> rows;
  for (const Block& ticket : tickets) {
    rows.push_back({ticket.status, ticket.title, what_was_seen(ticket),
                    labelled_line(ticket, {"Action: ", "Next: "}).value_or("See its ticket.")});
  }
  return rows;
}

// A node can leave a doubt in one stage, and be rejected for the same fault in the next.
bool is_due_to_rejected_nodes(const Acceptance& acceptance, const std::string& stage) {
  std::set<Decision> decisions;
  for (const NodeDecision& node : acceptance.nodes) {
    const auto result = std::ranges::find(node.stages, stage, &NodeStage::stage);
    if (result != node.stages.end() && result->verdict != Verdict::pass) decisions.insert(node.decision);
  }
  return decisions == std::set{Decision::rejected};
}

// The errors that name no node and have no ticket, and the stages that gave no verdict.
std::vector<Lines> cluster_rows(const Document& document, const Table& shown) {
  const auto is_shown = [&](const Finding& finding) {
    const auto says_it = [&](const TableRow& row) { return contains(row.cells[2].text, finding.message); };
    return repeats_search_block(finding) || std::ranges::any_of(shown.rows, says_it);
  };
  std::vector<Lines> rows;
  std::set<std::string> seen;
  for (const Finding& finding : document.result.findings) {
    if (finding.severity == Severity::error && !finding.node && !is_shown(finding) &&
        seen.insert(finding.message).second)
      rows.push_back({"error", "cluster", finding.message, finding.remedy});
  }
  for (const StageResult& stage : document.acceptance->stages) {
    if (stage.finished && (stage.verdict == Verdict::inconclusive || stage.verdict == Verdict::error) &&
        !is_due_to_rejected_nodes(*document.acceptance, stage.name))
      rows.push_back({"undecided", "stage " + stage.name, stage_summary(stage), "See the findings."});
  }
  return rows;
}

}  // namespace

Block describe_obstacles(const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  const std::vector<NodeOutcome> outcomes = node_outcomes(document);
  Table table{.columns = {{"Status"}, {"Where"}, {"Part and fault"}, {"Action"}}};
  add_nodes(outcomes, Decision::rejected, table);
  add_first_few(network_rows(*document.localization), "See their tickets.", table);
  add_first_few(cluster_rows(document, table), "See the findings.", table);
  if (!acceptance.dry_run) add_nodes(outcomes, Decision::undecided, table);
  // A cluster that is not accepted always gets a reason.
  if (table.rows.empty() && acceptance.complete && !acceptance.dry_run && acceptance.decision != Decision::accepted)
    add_obstacle({std::string(name_of(acceptance.decision)), "cluster", headline(document.result), "See the findings."},
                 table);
  return {.kind = BlockKind::obstacles, .table = table};
}

}  // namespace fabricgate::report
