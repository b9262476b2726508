#include "judge/host/path_table.hpp"

#include <tuple>

namespace fabricgate::judge {
namespace {

// A path is dead if its receiver waited for a message that its sender had handed to the network. A rank that waits for
// a message that was never sent is only held up by some other path.
template <class Visit>
void for_each_stalled_path(const Run& run, Visit visit) {
  std::map<std::tuple<std::size_t, int, int, int>, const Standstill*> by_lane;
  for (const auto& [rank, report] : run.host_reports) {
    for (const Standstill& own : report.standstills) by_lane[{rank, own.lane, own.rail, own.peer_rail}] = &own;
  }
  for (const auto& [key, own] : by_lane) {
    const std::size_t rank = std::get<0>(key);
    for (std::size_t sender = 0; sender < own->awaited.size(); ++sender) {
      const auto theirs = by_lane.find({sender, own->lane, own->peer_rail, own->rail});
      if (own->awaited[sender] == 0 || theirs == by_lane.end() || rank >= theirs->second->offered.size()) continue;
      if (theirs->second->offered[rank] >= own->awaited[sender]) visit(sender, own->peer_rail, rank, own->rail);
    }
  }
}

}  // namespace

std::string PathTable::nic_at(const PathEnd& end) const {
  const auto found = nics.find(end);
  return found != nics.end() ? std::string(found->second) : "rail " + std::to_string(end.rail);
}

PathTable read_paths(const Run& run) {
  const auto end_of = [&](std::size_t rank, int rail) -> std::optional<PathEnd> {
    const auto host = run.host_of_rank.find(static_cast<int>(rank));
    return host == run.host_of_rank.end() ? std::nullopt : std::optional(PathEnd{.host = host->second, .rail = rail});
  };
  // The ranks report their connections only once the whole mesh is up.
  PathTable table{.connected = !run.connected_ranks.empty()};
  const auto add = [&](std::size_t sender, int from_rail, std::size_t receiver, int rail, double gbs = 0) {
    const auto from = end_of(sender, from_rail);
    const auto to = end_of(receiver, rail);
    if (from && to && gbs >= 0) table.paths.push_back({.from = *from, .to = *to, .gbs = gbs});
  };
  for (const auto& [number, report] : run.host_reports) {
    const auto rank = static_cast<std::size_t>(number);
    const auto name = [&](int rail, std::string_view nic) {
      if (const auto end = end_of(rank, rail)) table.nics[*end] = nic;
    };
    for (const Standstill& standstill : report.standstills) name(standstill.rail, standstill.nic);
    for (const PathSpeeds& row : report.paths) {
      name(row.rail, row.nic);
      for (std::size_t sender = 0; sender < row.gbs.size(); ++sender) {
        if (row.gbs[sender]) add(sender, row.from_rail, rank, row.rail, *row.gbs[sender]);
      }
    }
  }
  for_each_stalled_path(run, add);

  // Several ranks and lanes may share a path. The slowest of them counts.
  const auto ends_of = [](const MeshPath& path) { return std::tie(path.from, path.to); };
  std::ranges::sort(table.paths, {}, [](const MeshPath& path) { return std::tie(path.from, path.to, path.gbs); });
  table.paths.erase(std::ranges::unique(table.paths, {}, ends_of).begin(), table.paths.end());
  std::ranges::stable_sort(table.paths, {}, &MeshPath::gbs);
  return table;
}

}  // namespace fabricgate::judge
