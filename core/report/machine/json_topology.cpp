#include "fabricgate/json.hpp"
#include "report/topology_report.hpp"

namespace fabricgate::report {
namespace {

struct Pair {
  std::string gpu;
  std::string nic;
  std::optional<topo::Path> path;
  FABRICGATE_FIELDS(gpu, nic, path)
};

struct NearestNics {
  std::string gpu;
  std::vector<std::string> nics;
  std::optional<topo::Path> path;
  FABRICGATE_FIELDS(gpu, nics, path)
};

struct Level {
  topo::Path level = topo::Path::loc;
  std::vector<Pair> pairs;
  FABRICGATE_FIELDS(level, pairs)
};

struct Additions {
  bool flat = false;
  std::vector<topo::Device> gpus;
  std::vector<topo::Device> nics;
  std::vector<Pair> pairs;
  std::vector<NearestNics> nearest;
  std::vector<Level> levels;
  FABRICGATE_FIELDS(flat, gpus, nics, pairs, nearest, levels)
};

}  // namespace

std::string json_topology(const Result& result, const topo::Topology& topology) {
  Additions additions{topo::is_flat_guest(topology), topology.gpus, topology.nics};
  for (const topo::Path level : topo::levels_of(topology)) additions.levels.push_back({level});
  for (const topo::Device& gpu : topology.gpus) {
    const topo::Nearest nearest = topo::nearest_nics(topology, gpu);
    additions.nearest.push_back({gpu.id(), {}, nearest.path});
    for (const topo::Device* nic : nearest.nics) additions.nearest.back().nics.push_back(nic->id());
    for (const topo::Device& nic : topology.nics) {
      additions.pairs.push_back({gpu.id(), nic.id(), topo::path_between(topology, gpu, nic)});
      for (Level& level : additions.levels) {
        if (topo::gets_gdr(topology, gpu, nic, level.level)) level.pairs.push_back(additions.pairs.back());
      }
    }
  }
  Json whole = fabricgate::to_json(result);
  whole.update(fabricgate::to_json(additions));
  return dump(whole, 2) + "\n";
}

}  // namespace fabricgate::report
