// Gathers the ranks' reports into one speed for each path between two NICs.
#pragma once

#include "judge/logs/run.hpp"

namespace fabricgate::judge {

// One NIC. The strings belong to the Run.
struct PathEnd {
  std::string_view host;
  int rail = 0;
  auto operator<=>(const PathEnd&) const = default;
};

struct MeshPath {
  PathEnd from;
  PathEnd to;
  double gbs = 0;  // 0 if the path is dead
};

struct PathTable {
  std::vector<MeshPath> paths;  // slowest first
  std::map<PathEnd, std::string_view> nics;
  bool connected = false;  // every path carried data at the start

  std::string nic_at(const PathEnd& end) const;
};

PathTable read_paths(const Run& run);

}  // namespace fabricgate::judge
