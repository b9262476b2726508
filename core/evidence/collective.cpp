#include "evidence/collective.hpp"

#include <cmath>

#include "fabricgate/text.hpp"

namespace fabricgate {

int group_size(const Table& table) {
  if (table.ranks.empty()) return 0;
  const auto in_first_group = [](const auto& entry) { return entry.second.group == 0; };
  if (std::ranges::all_of(table.ranks, in_first_group)) return table.ranks.rbegin()->first + 1;
  return static_cast<int>(std::ranges::count_if(table.ranks, in_first_group));
}

std::string infer_collective(const Table& table, const std::vector<std::string>& columns) {
  if (table.rows.empty()) return "";
  const Row& row = *std::ranges::max_element(table.rows, {}, &Row::algbw_gbs);
  if (row.algbw_gbs < 0.2) return "";  // two decimals leave the ratio too coarse
  const double ratio = row.busbw_gbs / row.algbw_gbs;
  if (ratio > 1.2) return "all_reduce";
  // With two ranks its ratio is 1, as for broadcast, reduce and sendrecv.
  const std::vector<std::string> cells = split(row.quote.text, " \t[");
  const bool reduces = std::ranges::any_of(std::array{"sum", "prod", "max", "min", "avg"},
                                           [&](const char* operation) { return has(cells, operation); });
  const bool rooted = has(columns, "root") && !has(cells, "-1");
  const bool checks_in_place = !has(cells, "N/A");
  return group_size(table) == 2 && std::abs(ratio - 1) < 0.1 && reduces && !rooted && checks_in_place ? "all_reduce"
                                                                                                      : "";
}

}  // namespace fabricgate
