// A baseline: the speeds of healthy runs, saved so that later runs can be compared with them.
#pragma once

#include "model/node_inventory.hpp"
#include "model/result.hpp"

namespace fabricgate::inline model {

// A median, and how far a healthy run may differ from the median.
struct Band {
  double median = 0;
  double spread = 0;
  FABRICGATE_FIELDS(median, spread)
};

struct BaselineSize {
  std::uint64_t bytes = 0;
  int runs = 0;
  Band busbw_gbs;
  Band time_us;
  FABRICGATE_FIELDS(bytes, runs, busbw_gbs, time_us)
};

// What must be the same for two runs to be compared.
struct RunShape {
  Engine engine = Engine::nccl;
  std::optional<std::string> collective;
  std::string fabric;  // a plugin's name, or "intranode"
  std::optional<int> ranks;
  std::optional<int> hosts;
  bool staged = false;
  bool cross_rail = false;
  FABRICGATE_FIELDS(engine, collective, fabric, ranks, hosts, staged, cross_rail)

  bool operator==(const RunShape&) const = default;
  std::string describe() const;
};

struct BaselineCheck {
  std::string name;
  RunShape shape;
  std::vector<std::string> sources;
  std::map<std::string, std::string> setup;
  std::string constraint;  // a suggested entry for a recipe's `constraints` list
  std::vector<BaselineSize> sizes;
  FABRICGATE_FIELDS(name, shape, sources, setup, constraint, sizes)
};

struct Baseline {
  std::string schema = "fabricgate.baseline/1";
  std::vector<BaselineCheck> checks;
  std::vector<NodeInventory> nodes;  // the cluster that `accept` measured; empty in a baseline from `baseline capture`
  std::string path;
  FABRICGATE_FIELDS(schema, checks, nodes)
};

// The lowest bus bandwidth that is still healthy.
double lowest_healthy(const Band& busbw);

// Adds a floor for each size in the baseline, and the NCCL_ALGO that it was measured with. A stated floor still takes
// precedence.
void add_baseline_floors(const BaselineCheck& baseline, Floors& floors);

}  // namespace fabricgate::inline model
