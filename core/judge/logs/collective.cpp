#include "judge/logs/collective.hpp"

#include <cmath>

#include "fabricgate/text.hpp"

namespace fabricgate::judge {

int group_size(const Table& table) {
  if (table.ranks.empty()) return 0;
  const auto in_first_group = [](const auto& entry) { return entry.second.group == 0; };
  if (std::ranges::all_of(table.ranks, in_first_group)) return table.ranks.rbegin()->first + 1;
  return static_cast<int>(std::ranges::count_if(table.ranks, in_first_group));
}

std::string infer_collective(const Table& table, const std::vector<std::string>& columns) {
  if (table.rows.empty()) return "";
  const Row& row = *std::ranges::max_element(table.rows, {}, &Row::algbw_gbs);
  if (row.algbw_gbs < 0.2) return "";  // with two decimals, the ratio below would be too imprecise
  const double ratio = row.busbw_gbs / row.algbw_gbs;
  if (ratio > 1.2) return "all_reduce";

  const bool rooted = table.has_root.value_or(has(columns, "root"));
  // alltoall and sendrecv check the values of only their out-of-place results.
  const bool exchanges = table.checks_one_half;
  const int ranks = group_size(table);
  const double shortfall = ranks > 1 ? 0.5 / ranks : 0;
  if (ranks < 2 || 0.01 / row.algbw_gbs > shortfall) return "";
  if (ratio < 1 - shortfall) {
    if (rooted) return "";  // scatter or gather
    return exchanges ? "alltoall" : !table.values_checked ? "" : table.reduces ? "reduce_scatter" : "all_gather";
  }
  if (rooted) return table.reduces ? "reduce" : "broadcast";
  return exchanges ? "sendrecv" : ranks == 2 && table.reduces ? "all_reduce" : "";
}

}  // namespace fabricgate::judge
