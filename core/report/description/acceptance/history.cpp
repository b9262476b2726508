// The attempts at an acceptance, and what each found: which node failed, why, and when it was cleared.
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {
namespace {

Block attempt_table(const std::vector<Attempt>& attempts) {
  Table table{.columns = {{"Attempt"}, {"Started"}, {"Took"}, {"Ran to its end"}, {"Decision"}}};
  for (const Attempt& attempt : attempts) {
    TableRow& row = table.add_row({std::to_string(table.rows.size() + 1) + ". " + attempt.kind,
                                   time_words(attempt.started), format_duration(attempt.seconds),
                                   attempt.complete ? "yes" : "no", std::string(name_of(attempt.decision))});
    row.cells.back().style = CellStyle::status;
  }
  return {.table = table};
}

// Entries that differ only in their node.
struct FoldedEntry {
  const HistoryEntry* first = nullptr;
  Lines nodes;

  std::string where(std::size_t most_names) const { return first->node ? fold_hosts(nodes, most_names) : "cluster"; }
  std::string why() const { return (first->part.empty() ? "" : first->part + ": ") + first->reason; }
};

std::vector<FoldedEntry> fold_history(const std::vector<HistoryEntry>& history) {
  std::vector<FoldedEntry> folded;
  std::map<std::tuple<bool, Decision, Lines, std::optional<std::string>>, std::size_t> index_by_key;
  for (const HistoryEntry& entry : history) {
    const auto [found, is_new] = index_by_key.try_emplace(
        {entry.node.has_value(), entry.decision, {entry.stage, entry.part, entry.reason, entry.found}, entry.cleared},
        folded.size());
    if (is_new) folded.push_back({&entry});
    if (entry.node) folded[found->second].nodes.push_back(*entry.node);
  }
  return folded;
}

Block entry_table(const std::vector<FoldedEntry>& entries) {
  if (entries.empty()) return {.lines = {"No attempt found a fault or left a doubt."}};
  Table table{.columns = {{"Where"}, {"Was"}, {"Stage"}, {"Why"}, {"Found"}, {"Cleared"}}};
  for (const FoldedEntry& folded : entries) {
    const HistoryEntry& entry = *folded.first;
    TableRow& row = table.add_row({folded.where(max_hosts), std::string(name_of(entry.decision)), entry.stage,
                                   folded.why(), time_words(entry.found)});
    row.cells[0].style = CellStyle::key;
    row.cells.push_back(entry.cleared ? TableCell{time_words(*entry.cleared)}
                                      : TableCell{"not cleared", CellStyle::alarm});
  }
  return {.kind = BlockKind::history, .title = "Faults and doubts", .table = table};
}

// The terminal lists only what was cleared, because its tickets show what still stands.
std::vector<Block> cleared_list(std::vector<FoldedEntry> entries) {
  constexpr std::size_t most = 5;
  constexpr std::size_t most_names = 8;
  std::erase_if(entries, [](const FoldedEntry& folded) { return !folded.first->cleared; });
  if (entries.empty()) return {};
  Block block{.kind = BlockKind::list, .title = "History"};
  for (const FoldedEntry& folded : std::span(entries).first(std::min(entries.size(), most))) {
    const HistoryEntry& entry = *folded.first;
    block.lines.push_back(folded.where(most_names) + ": " + std::string(name_of(entry.decision)) + " in " +
                          entry.stage + " (" + folded.why() + "); cleared " + time_words(*entry.cleared));
  }
  if (entries.size() > most)
    block.lines.push_back("and " + std::to_string(entries.size() - most) + " more; --format html has them all");
  return {block};
}

}  // namespace

Section describe_history(const Acceptance& acceptance, const Detail& detail) {
  const std::vector<FoldedEntry> entries = fold_history(acceptance.history);
  return {
      "history", "History",
      detail.extended ? std::vector{attempt_table(acceptance.attempts), entry_table(entries)} : cleared_list(entries)};
}

}  // namespace fabricgate::report
