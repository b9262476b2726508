// Orders the nodes of a map of pairs, and fills its cells from the trials.
#include <set>

#include "base/statistics.hpp"
#include "report/html/heat_map.hpp"
#include "report/html/pair_map.hpp"

namespace fabricgate::report::html {
namespace {

// A larger fleet has several nodes in each line, which keeps the labels legible and the file small.
constexpr std::size_t most_map_lines = 64;
// Up to this many groups start a new line each, and up to this many faulty nodes get a line each.
constexpr std::size_t most_set_apart = 16;

// True for a pair of nodes on all their NICs, if the trial measured its bandwidth or failed.
bool is_pair_trial(const TrialResult& trial) {
  return trial.nodes.size() == 2 && trial.nodes[0] != trial.nodes[1] && !trial.rail && !trial.latency_us &&
         (trial.ending == TrialOutcome::failed || (trial.ending == TrialOutcome::measured && trial.busbw_gbs));
}

void add_map_lines(const MapLine& all, std::size_t nodes_in_line, std::vector<MapLine>& lines) {
  for (std::size_t index = 0; index < all.nodes.size(); ++index) {
    if (index % nodes_in_line == 0) lines.push_back({.group = all.group, .faulty = all.faulty});
    lines.back().nodes.push_back(all.nodes[index]);
  }
}

using PairFigures = std::map<std::pair<std::string, std::string>, std::optional<double>>;

// A later trial may raise a pair's figure, but never clears its failure.
std::map<std::string, PairFigures> pair_figures_by_check(const Localization& search) {
  std::map<std::string, PairFigures> by_check;
  for (const TrialResult& trial : search.trials) {
    if (!is_pair_trial(trial)) continue;
    // The other checks of an acceptance have their figures in the chart of scale.
    if (trial.check && trial.stage) continue;
    const std::optional<double> gbs = trial.ending == TrialOutcome::failed ? std::nullopt : trial.busbw_gbs;
    std::optional<double>& best =
        by_check[trial.check.value_or("")].try_emplace(std::minmax(trial.nodes[0], trial.nodes[1]), gbs).first->second;
    best = best && gbs ? std::max(best, gbs) : std::nullopt;
  }
  return by_check;
}

}  // namespace

std::vector<MapLine> map_lines(const Localization& search) {
  std::set<std::string> placed;
  const auto take = [&](const Lines& nodes, MapLine& into) {
    for (const std::string& node : nodes) {
      if (placed.insert(node).second) into.nodes.push_back(node);
    }
  };
  MapLine faulty{.faulty = true};
  for (const FaultyNode& fault : search.faulty) take({fault.node}, faulty);
  std::vector<MapLine> sets;
  for (const Lines& group : search.groups) take(group, sets.emplace_back(MapLine{.group = sets.size()}));
  MapLine& others = sets.emplace_back();
  take(search.healthy, others);
  take(search.undecided, others);
  for (const TrialResult& trial : search.trials) {
    if (is_pair_trial(trial)) take(trial.nodes, others);
  }
  for (MapLine& set : sets) std::ranges::sort(set.nodes, in_name_order);
  std::ranges::sort(faulty.nodes, in_name_order);

  const std::size_t nodes_in_line = (placed.size() + most_map_lines - 1) / most_map_lines;
  if (nodes_in_line > 1 && search.groups.size() > most_set_apart) {
    MapLine joined;
    for (const MapLine& set : sets) joined.nodes.insert(joined.nodes.end(), set.nodes.begin(), set.nodes.end());
    sets = {joined};
  }
  std::vector<MapLine> lines;
  for (const MapLine& set : sets) add_map_lines(set, nodes_in_line, lines);
  add_map_lines(faulty, faulty.nodes.size() <= most_set_apart ? 1 : nodes_in_line, lines);
  return lines;
}

std::vector<PairMap> read_pair_maps(const Localization& search, const std::vector<MapLine>& lines) {
  std::map<std::string_view, std::size_t> line_by_node;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    for (const std::string& node : lines[index].nodes) line_by_node.emplace(node, index);
  }
  std::vector<PairMap> maps;
  for (const auto& [check, figures] : pair_figures_by_check(search)) {
    PairMap& map = maps.emplace_back(PairMap{check});
    std::vector<double> all_gbs;
    std::vector<double> healthy_gbs;  // with no faulty node, and not between two groups
    for (const auto& [pair, gbs] : figures) {
      const std::size_t one = line_by_node.at(pair.first);
      const std::size_t other = line_by_node.at(pair.second);
      const PairCell own{pair.first, pair.second, gbs};
      if (const auto [cell, is_new] = map.cells.try_emplace(std::minmax(one, other), own); !is_new) {
        const std::size_t pairs = cell->second.pairs + 1;
        if (gbs < cell->second.gbs) cell->second = own;
        cell->second.pairs = pairs;
      }
      if (!gbs) continue;
      all_gbs.push_back(*gbs);
      if (!lines[one].faulty && !lines[other].faulty && lines[one].group == lines[other].group)
        healthy_gbs.push_back(*gbs);
    }
    if (!all_gbs.empty()) map.typical_gbs = median(healthy_gbs.empty() ? all_gbs : healthy_gbs);
    if (check.empty()) map.typical_gbs = search.typical_gbs.value_or(map.typical_gbs);
  }
  return maps;
}

}  // namespace fabricgate::report::html
