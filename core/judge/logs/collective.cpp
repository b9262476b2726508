#include "judge/logs/collective.hpp"

#include <cmath>

#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/nccl_algo.hpp"

namespace fabricgate::judge {

int group_size(const Table& table) {
  if (table.ranks.empty()) return 0;
  const auto in_first_group = [](const auto& entry) { return entry.second.group == 0; };
  if (std::ranges::all_of(table.ranks, in_first_group)) return table.ranks.rbegin()->first + 1;
  return static_cast<int>(std::ranges::count_if(table.ranks, in_first_group));
}

std::optional<Collective> infer_collective(const Table& table, const std::vector<std::string>& columns) {
  if (table.rows.empty()) return std::nullopt;
  const Row& row = *std::ranges::max_element(table.rows, {}, &Row::algbw_gbs);
  if (row.algbw_gbs < 0.2) return std::nullopt;  // with two decimals, the ratio below would be too imprecise
  const double ratio = row.busbw_gbs / row.algbw_gbs;
  if (ratio > 1.2) return Collective::all_reduce;

  // The other bus factors are 1 and (n - 1) / n.
  const int ranks = group_size(table);
  const double half_gap = ranks > 1 ? 0.5 / ranks : 0;
  if (ranks < 2 || 0.01 / row.algbw_gbs > half_gap) return std::nullopt;
  const bool below_one = ratio < 1 - half_gap;
  if (below_one && !table.values_checked) return std::nullopt;  // all-gather and all-to-all then look alike
  const auto fits = [&](const CollectiveTraits& traits) {
    if (traits.bus_factor == nullptr || traits.bus_factor(ranks) > 1) return false;
    // Sends and receives have no result in place to check, and their redop column means nothing.
    return (traits.bus_factor(ranks) < 1) == below_one &&
           traits.rooted == table.has_root.value_or(has(columns, "root")) &&
           traits.point_to_point == table.checks_one_half && (traits.point_to_point || traits.sums == table.reduces);
  };
  if (std::ranges::count_if(all_collectives(), fits) != 1) return std::nullopt;
  return std::ranges::find_if(all_collectives(), fits)->collective;
}

std::optional<Collective> collective_of(const Run& run) {
  if (!run.table || run.table->collective.empty()) return std::nullopt;
  return find_collective(run.table->collective).value_or(Collective::other);
}

std::string algorithm_of(const Run& run, std::uint64_t bytes) {
  const auto chosen = run.algorithms.find(bytes);
  if (chosen == run.algorithms.end())
    return algorithms_for(collective_of(run).value_or(Collective::all_reduce), value_of(run.settings, "NCCL_ALGO"));
  std::vector<std::string> names;
  std::ranges::transform(chosen->second, std::back_inserter(names), &Algorithm::name);
  return join(names);
}

std::map<std::string, int> ranks_by_host(const Run& run) {
  std::map<std::string, int> ranks;
  for (const auto& [rank, host] : run.host_of_rank) ++ranks[host];
  return ranks;
}

}  // namespace fabricgate::judge
