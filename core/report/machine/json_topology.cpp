#include "fabricgate/json.hpp"
#include "report/topology_report.hpp"

namespace fabricgate::topo {
namespace {

struct Pair {
  std::string gpu;
  std::string nic;
  std::optional<Path> path;
  FABRICGATE_FIELDS(gpu, nic, path)
};

struct NearestNics {
  std::string gpu;
  std::vector<std::string> nics;
  std::optional<Path> path;
  FABRICGATE_FIELDS(gpu, nics, path)
};

struct Level {
  Path level = Path::loc;
  std::vector<Pair> pairs;
  FABRICGATE_FIELDS(level, pairs)
};

struct Additions {
  bool flat = false;
  std::vector<Device> gpus;
  std::vector<Device> nics;
  std::vector<Pair> pairs;
  std::vector<NearestNics> nearest;
  std::vector<Level> levels;
  FABRICGATE_FIELDS(flat, gpus, nics, pairs, nearest, levels)
};

}  // namespace

std::string json_topology(const Result& result, const Topology& topology) {
  Additions additions{is_flat_guest(topology), topology.gpus, topology.nics};
  for (const Path level : levels_of(topology)) additions.levels.push_back({level});
  for (const Device& gpu : topology.gpus) {
    const Nearest nearest = nearest_nics(topology, gpu);
    additions.nearest.push_back({gpu.id(), {}, nearest.path});
    for (const Device* nic : nearest.nics) additions.nearest.back().nics.push_back(nic->id());
    for (const Device& nic : topology.nics) {
      additions.pairs.push_back({gpu.id(), nic.id(), path_between(topology, gpu, nic)});
      for (Level& level : additions.levels) {
        if (gets_gdr(topology, gpu, nic, level.level)) level.pairs.push_back(additions.pairs.back());
      }
    }
  }
  Json whole = fabricgate::to_json(result);
  whole.update(fabricgate::to_json(additions));
  return dump(whole, 2) + "\n";
}

}  // namespace fabricgate::topo
