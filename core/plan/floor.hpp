// The bandwidth that a run must reach, and where that figure comes from.
#pragma once

#include "config/recipe/recipe.hpp"
#include "config/recipe/reference.hpp"

namespace fabricgate {

enum class FloorOrigin { flag, recipe, baseline, derived };
constexpr std::array<std::string_view, 4> spellings(FloorOrigin) {
  return {"--min-busbw", "recipe", "baseline", "derived"};
}

struct Floor {
  double gbs = 0;
  FloorOrigin origin = FloorOrigin::flag;
  std::string arithmetic;
  FABRICGATE_FIELDS(gbs, origin, arithmetic)
};

// Smaller sizes do not fill the links.
inline constexpr std::uint64_t derived_floor_from_bytes = std::uint64_t{4} << 30U;

struct Derivation {
  std::optional<Floor> floor;
  std::string why_none;
  bool needs_ring = false;
  std::optional<double> line_rate_gbs;  // of one node's compute NICs
  std::optional<double> nvlink_gbs;     // of one GPU
};

struct Floors {
  std::optional<Floor> stated;
  std::map<std::uint64_t, Floor> baseline;  // by size
  std::string baseline_algorithm;           // the NCCL_ALGO that it was measured under
  Derivation derived;
  bool derived_waived = false;
};

// The first of the flag and the recipe's constraint for this check.
Floors stated_floors(std::optional<double> min_busbw, const Recipe& recipe, const Check& check);

struct JobShape {
  std::vector<const NodeFacts*> nodes;
  std::vector<const Detection*> detections;  // of the network, one for each node
  std::string fabric;
  int gpus_per_node = 0;
  bool one_domain = false;  // NVLink joins all the ranks, so the network plays no part
  bool ring_only = false;   // a setting keeps NCCL from reducing in the NVLink switches
};

// From what the hardware should do, never from what it did.
Derivation derive_floor(const JobShape& shape, const References& references);

}  // namespace fabricgate
