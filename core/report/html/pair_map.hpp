// A node-by-node heat map. pair_cells.cpp fills it from the trials of a search, and pair_map.cpp draws it.
#pragma once

#include "report/html/parts.hpp"

namespace fabricgate::report::html {

// A row of the map, and the column with the same number. In a large fleet it stands for several nodes.
struct MapLine {
  Lines nodes;
  std::optional<std::size_t> group;  // an index into Localization::groups
  bool faulty = false;
};

// The worst pair between the nodes of two lines.
struct PairCell {
  std::string one;
  std::string other;
  std::optional<double> gbs;  // the pair's best trial; null if any of its trials failed
  std::size_t pairs = 1;      // how many pairs were tried
};

struct PairMap {
  std::string check;  // empty for the check of the search itself
  double typical_gbs = 0;
  std::map<std::pair<std::size_t, std::size_t>, PairCell> cells;  // by line, with the lower number first
};

// Each group's nodes come together, so that the groups show as blocks. The other nodes follow, and the faulty ones
// last.
std::vector<MapLine> map_lines(const Localization& search);
// One map for each check that ran on pairs, starting with that of the search itself.
std::vector<PairMap> read_pair_maps(const Localization& search, const std::vector<MapLine>& lines);

}  // namespace fabricgate::report::html
